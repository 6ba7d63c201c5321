// All that can be known to go wrong is found here, before the first change.
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { Failure } from '../../../resources/failure.ts';
import { daemonName } from '../../../resources/programs.ts';
import { type FirstNode, type Membership, pathsOf, readReceived } from '../../host/main.ts';
import { findMesh, publicIdentity } from '../../plane/main.ts';
import { cannotListen, parseAddress } from '../../protocol/link/address.ts';
import { silentLog } from '../../platform/log/entry.ts';
import type { Location } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { MODULE, type Plan } from './plan.ts';

export const SERVICE = daemonName(MODULE);

/** The control plane reads and watches all of its store, and needs it after a boot. */
export function checkFolder(store: string): void {
  const isHome = store === homedir() || /^\/home\/[^/]+$/.test(store);
  const holdsMore = isHome || /^\/(etc|home|opt|srv|usr|var)?$/.test(store);
  if (!holdsMore && !/^\/(tmp|run|dev\/shm)(\/|$)/.test(store)) return;
  throw new Failure(
    `${store} cannot be the store: ${holdsMore ? 'all below it would be read as resources' : 'a boot may empty it'}.`,
    'Give the store a folder of its own, such as with --store /srv/mesh.',
  );
}

/** `location` is that of a store which has a Mesh already. */
export function checkMesh(location?: Location, membership?: Membership): void {
  const identity = location && publicIdentity(location.state);
  const declared = membership ? undefined : readReceived(pathsOf(), silentLog)?.declaration;
  if (declared && declared.mesh !== identity?.id) {
    throw new Failure(
      `This machine is ${declared.node} in another mesh, and has lost its identity. Nothing was changed.`,
      `Join again with \`mesh token create ${declared.node} --replace\`, or clear it with \`mesh host --leave\`.`,
    );
  }
  if (membership && membership.mesh !== identity?.id) {
    throw new Failure(
      `This machine has already joined the mesh at ${membership.link}, as ${membership.node}. Nothing was changed.`,
      "If that mesh was installed here, run this in its store's folder. Otherwise leave first: `mesh host --leave`.",
    );
  }
  if (!location || identity || !findMesh(location.store)?.key) return;
  throw new Failure(
    `The mesh in ${location.store} exists, but its state is not in ${location.state}. Nothing was changed.`,
    'If the state is elsewhere, pass --state. If it is lost, run `mesh restore` first.',
  );
}

export async function checkNode(
  { node, assignment }: Plan,
  location?: Location,
  membership?: Membership,
): Promise<void> {
  if (membership && membership.node !== node) {
    const message = `${assignment?.file} puts the control plane on ${node}, and this machine is ${membership.node}.`;
    throw new Failure(`${message} Nothing was changed.`, `Run this on ${node}, or edit that file.`);
  }
  if (membership || assignment || !location) return;
  if (!(await apiOf(location).call('GET /v1/nodes/{node}/setup', { node })).joined) return;
  throw new Failure(`Another machine has joined as ${node}. Nothing was changed.`, 'Name this one with --node.');
}

/** An earlier run that was cut short may have left the service, which then has the port. */
export async function checkRoom(machine: FirstNode, { listen }: Plan, location?: Location): Promise<void> {
  if (machine.hasService(SERVICE)) return;
  if (location && (await isUp(location))) {
    throw new Failure(
      '`mesh up` is running on this store. Nothing was changed.',
      'End it: the service takes its place.',
    );
  }
  const address = parseAddress(listen, '--listen');
  await new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error) => reject(cannotListen(error, address, '--listen')));
    server.listen(address, () => server.close(resolve));
  });
}

export function isUp(location: Location): Promise<boolean> {
  return apiOf(location)
    .call('GET /v1/processes', {})
    .then(
      () => true,
      () => false,
    );
}
