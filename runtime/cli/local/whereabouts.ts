// What to say where a command is run and there is no mesh.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { pathsOf, readMembership } from '../../host/main.ts';
import { findMesh, hasMesh, isStore, knownStates, loadStoreTools } from '../../plane/main.ts';
import type { Where } from '../command.ts';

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
  const { resources } = (await loadStoreTools()).loadStore(store);
  const mesh = resources.find((it) => it.kind === 'Mesh');
  const service = resources.find((it) => it.kind === 'Assignment' && it.spec.module === 'control-plane');
  const { node, env } = service?.kind === 'Assignment' ? service.spec : {};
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
      'Run this there, as the user of the control plane (root, after `mesh init --install`), or pass --state.',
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
