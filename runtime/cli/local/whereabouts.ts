// Where a command is run decides which mesh it means, and what to say when there is none.
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { isResourceFile } from '../../../resources/parse/paths.ts';
import type { Where } from '../command.ts';
import { readMembership } from '../../host/membership.ts';
import { pathsOf } from '../../host/paths.ts';
import { readIdentity } from '../../plane/keys/identity.ts';
import { findMesh } from '../../plane/store/find-mesh.ts';
import { boundState, knownStates, locate, type Location, storeOf } from '../../plane/store/locate.ts';

/** A mesh that the options do not name and that can only be the one meant. `copy` is the clone that it was found by. */
export function impliedMesh(where: Where): (Location & { copy?: string }) | undefined {
  const here = resolve(where.store || '.');
  if (where.state) {
    const store = where.store ? undefined : storeOf(resolve(where.state));
    return store && existsSync(store) && !isStore(here) ? { store, state: resolve(where.state) } : undefined;
  }
  if (boundState(here)) return undefined;
  const known = knownStates().filter(({ store, state }) => existsSync(store) && readIdentity(state));
  const isWithin = (inner: string, outer: string): boolean => realpathSync(inner).startsWith(`${realpathSync(outer)}/`);
  if (known.length === 0 || !existsSync(here) || known.some(({ store }) => isWithin(here, store))) return undefined;
  const mesh = findMesh(here);
  if (!mesh) return known.length === 1 && !where.store && !isStore(here) ? known[0] : undefined;
  const keyed = known.find(({ state }) => readIdentity(state)?.recipient === mesh.key);
  return keyed && { ...keyed, copy: isWithin(mesh.file, keyed.store) ? undefined : here };
}

/** Whether this machine is a node, and the command has no mesh of its own here. */
export function isOnlyNode(where: Where, root?: string): boolean {
  return !where.state && !where.store && existsSync(pathsOf(root).state) && !hasMesh(where);
}

/** For a command that found no mesh: where the control plane is, as far as this machine can tell. */
export async function misplaced(where: Where, root?: string): Promise<Failure | undefined> {
  if (where.state || hasMesh(where)) return undefined;
  const store = resolve(where.store || '.');
  if (isOnlyNode(where, root)) return onNode(root);
  if (findMesh(store)?.key) return inCopy(store);
  const stores = knownStates().flatMap((each) => (existsSync(each.store) ? [each.store] : []));
  if (stores.length === 0 || isStore(store)) return undefined;
  return new Failure(
    `${store} is not the store of a mesh.`,
    `Run this in ${stores.join(' or ')}, or name it with --store.`,
  );
}

async function inCopy(store: string): Promise<Failure> {
  const { resources } = (await import('../../plane/store/main.ts')).loadStore(store);
  const mesh = resources.find((it) => it.kind === 'Mesh');
  const raised = resources.find((it) => it.kind === 'Assignment' && it.spec.module === 'control-plane');
  const { node, env } = raised?.kind === 'Assignment' ? raised.spec : {};
  const link = mesh?.kind === 'Mesh' ? mesh.spec.link : undefined;
  const clues = [
    node && `on the node ${node}`,
    link && `at ${link}`,
    typeof env?.STORE === 'string' && `on ${env.STORE}`,
  ];
  const runs = clues.filter(Boolean).join(', ') || 'where `mesh up` was started';
  return new Failure(
    `${store} holds the files of the mesh ${mesh?.name ?? 'in it'}, but not its state. Its control plane runs ${runs}.`,
    [
      'Run this there, as the user of the control plane (root, after `mesh init --raise`), or pass --state.',
      'Here you can edit, `mesh validate` and `mesh secret set`. Edits apply once they are in that store.',
      'If the control plane is lost, `mesh restore` brings it back.',
    ].join('\n'),
  );
}

function onNode(root: string | undefined): Failure {
  const fix = 'Run this beside the control plane. Here, `sudo mesh describe` shows what this machine runs.';
  try {
    const { node, link } = readMembership(pathsOf(root))!;
    return new Failure(`This machine is the node ${node}. Its control plane is at ${link}.`, fix);
  } catch {
    return new Failure('This machine is a node of a mesh, and has no control plane of yours.', fix);
  }
}

function hasMesh(where: Where): boolean {
  try {
    // Looking for a Mesh below a folder such as / takes seconds, and with no state at all there is no need.
    return knownStates().length > 0 && readIdentity(locate(where).state) !== undefined;
  } catch {
    return false;
  }
}

/** A store needs no Mesh, so any resource in it or directly below it tells. */
function isStore(folder: string): boolean {
  const holdsResource = (path: string, depth: number): boolean => {
    try {
      return readdirSync(path, { withFileTypes: true }).some((entry) => {
        const inner = join(path, entry.name);
        if (entry.isDirectory()) return depth > 0 && !entry.name.startsWith('.') && holdsResource(inner, depth - 1);
        return entry.isFile() && isResourceFile(entry.name) && readFileSync(inner, 'latin1').includes('mesh/v');
      });
    } catch {
      return false;
    }
  };
  return holdsResource(folder, 1);
}
