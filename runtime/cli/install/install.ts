import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import type { Applier } from '../../../appliers/applier.ts';
import { Failure } from '../../../resources/failure.ts';
import { osFamilyNames } from '../../../resources/os-families.ts';
import type { Resource } from '../../../resources/records/resource.ts';
import { shapeId } from '../../../resources/shapes/id.ts';
import { requestToken } from '../control/token.ts';
import { checkInstallable, installSelf } from '../../packaging/install.ts';
import { bareAppliers } from '../../host/bare.ts';
import { hostStatus } from '../../host/client.ts';
import { consent, join } from '../../host/join.ts';
import { readMembership } from '../../host/membership.ts';
import { pathsOf } from '../../host/paths.ts';
import { selfCommand } from '../../host/self.ts';
import { requireNoHost } from '../../host/serve.ts';
import { HostService } from '../../host/service.ts';
import { readIdentity } from '../../plane/keys/identity.ts';
import { parseAddress } from '../../protocol/link/address.ts';
import { encodeToken } from '../../protocol/link/token.ts';
import { openState } from '../../plane/state/open.ts';
import { findMesh } from '../../plane/store/find-mesh.ts';
import { locate, type Location } from '../../plane/store/locate.ts';
import { initStore, loadStore, printInitialised } from '../../plane/store/main.ts';
import { SCHEMA_FILE } from '../../plane/store/starter.ts';
import { applyBundle, bundleFor } from './bundle.ts';
import { checkFolder, checkMesh, checkNode, checkRoom, isUp, SERVICE } from './checks.ts';
import { failingPackages, packageFailure } from './packages.ts';
import { environmentOf, MODULE, type Plan, planOf, type RaiseOptions } from './plan.ts';
import { completeStore, giveToOwner } from './store.ts';

const STARTING = 90_000;

/** `mesh init --raise`. Each step looks at what is there, so a run that was cut short is finished by another. */
export async function raise(options: RaiseOptions): Promise<void> {
  if (process.getuid?.() !== 0) throw new Failure('Raising a mesh needs root.', 'Run it with sudo.');
  const [paths, store] = [pathsOf(), resolve(options.store || '.')];
  checkFolder(store);
  const membership = readMembership(paths);
  const standing = findMesh(store) && locate(options);
  checkMesh(paths, standing, membership);
  const hostAppliers = await bareAppliers(paths);
  const [{ family, id }, { service }] = [hostAppliers.system.os, hostAppliers.appliers];
  if (!family || !service) {
    throw new Failure(
      `Raising takes a known OS family (${osFamilyNames.join(', ')}), booted with systemd or OpenRC. This system (${id}) is not that.`,
      'Run `mesh init`, and then `mesh up` under a supervisor of your own.',
    );
  }
  let plan = planOf(options, resourcesIn(store), membership?.node);
  checkNode(plan, standing, membership);
  checkInstallable();
  if (!membership) {
    await requireNoHost(paths);
    await checkRoom(paths, plan, standing);
    await consent(
      hostAppliers,
      await hostAppliers.prober.busy(parseAddress(plan.listen, '--listen').port),
      options.yes ?? false,
    );
  }

  const location = standing ?? (await initialise(options, plan));
  if (standing) say(`Carrying on with the mesh in ${store}. \`mesh recovery-key\` prints its recovery key.`);
  else plan = planOf(options, resourcesIn(store));
  const env = environmentOf(plan, location);
  giveToOwner(store, await completeStore(store, plan, env));
  const upgraded = await installSelf();
  if (membership) {
    if (upgraded) await restart(service);
    // A host that starts afresh tries a package again at once, and not after its pause of minutes.
    const retries = failingPackages(openState(location.state), plan.node).length > 0;
    if (upgraded || retries || typeof (await hostStatus()) !== 'object') await new HostService(paths, service).start();
    await untilUp(location.state);
  } else {
    say(`\nStarting the control plane as the service ${SERVICE}, at ${plan.link}.`);
    await applyBundle(paths, bundleFor(hostAppliers.system.os, env, readIdentity(location.state)?.id ?? '', plan.node));
    await untilUp(location.state);
    // The store says that this machine is that node, so a key that the node had belongs to an earlier try or life.
    const token = await requestToken(location.state, plan.node, true);
    process.stderr.write(await join(encodeToken(token), { agreed: true }));
  }
  await untilApplied(location, plan, (readMembership(paths)?.busy.length ?? 0) > 0);
}

function resourcesIn(store: string): Resource[] {
  const { resources = [], problems = [] } = existsSync(store) ? loadStore(store) : {};
  const [first] = problems;
  if (!first) return resources as Resource[];
  throw new Failure(
    `${first.file}:${first.line}:${first.column} ${first.message}`,
    `${store} is to be the store, and all in it is read as resources. Use an empty folder, or see \`mesh validate\`.`,
    1,
  );
}

async function initialise(options: RaiseOptions, { node, endpoint, link }: Plan): Promise<Location> {
  const made = await initStore({ ...options, link, node: { name: node, endpoint } });
  giveToOwner(made.store, [...made.files, SCHEMA_FILE]);
  printInitialised(made);
  return made;
}

/** Its definition is the host's to keep, so here it counts as a service that was found. */
async function restart(service: Applier): Promise<void> {
  const shape = { id: shapeId.service(SERVICE), type: 'service', name: SERVICE, digest: '' } as const;
  const nothing = async (): Promise<void> => undefined;
  await service.signal?.(
    { shape, memory: undefined, remember: nothing, changing: nothing, progress: nothing },
    'restart',
  );
}

async function untilUp(state: string): Promise<void> {
  for (const began = performance.now(); !(await isUp(state)); await pause(200)) {
    if (performance.now() - began < STARTING) continue;
    throw new Failure(
      `The control plane does not answer. The log of the service ${SERVICE} says why.`,
      'If there is no such service, run `mesh up` here until this machine has been told to make it.',
    );
  }
}

/** On an adopted machine some of the starter store is held, which is no failure. */
async function untilApplied({ store, state }: Location, { node, assignment }: Plan, adopted: boolean): Promise<void> {
  say('Applying the store. Installing its packages can take some minutes.');
  const goal = adopted ? `assignment/${assignment?.name ?? MODULE}` : '--all';
  const [program, ...args] = selfCommand('wait', goal, '--timeout=15m', `--store=${store}`, `--state=${state}`);
  const over = new AbortController();
  const waiting = execa(program!, args, { stdio: ['ignore', 2, 'inherit'], reject: false, cancelSignal: over.signal });
  const missing = await Promise.race([packageFailure(state, node, over.signal), waiting.then(() => undefined)]);
  over.abort();
  const { failed } = await waiting;
  if (missing) throw missing;
  if (failed) {
    const fix = 'The mesh keeps trying. `mesh describe` says where it stands.';
    throw new Failure(`The control plane runs and ${node} has joined, but not all of the store is ready.`, fix, 1);
  }
  if (adopted) say(`${node} was in use, so it is adopted. \`mesh describe node ${node}\` shows what is held.`);
  say(`\n${node} is the first node. Next, as root in ${store}: add a Node, and run \`mesh token create NODE\`.`);
}

function say(line: string): void {
  process.stderr.write(`${line}\n`);
}
