import type { Ran } from '../program.ts';
import { complaint, diskFull, Setback } from '../setback.ts';
import { type Turns, turns } from '../turns.ts';
import {
  checkSupport,
  connections,
  imageAndCommand,
  labelOptions,
  logOptions,
  portOptions,
  runOptions,
} from './arguments.ts';
import { folderOf } from './data/folders.ts';
import { prepareData } from './data/prepare.ts';
import { undeclaredVolumes } from './data/volumes.ts';
import { destroy, passing } from './destroy.ts';
import { passEnvironment } from './environment.ts';
import type { Arrival, Fleet } from './fleet.ts';
import {
  attachmentsOf,
  claimsOf,
  type ContainerItem,
  fingerprintOf,
  heldClaims,
  isCurrent,
  networksOf,
  wantedImage,
} from './identity.ts';
import type { LocalImage } from './images.ts';
import type { Container } from './inspect.ts';
import { prepareProbe } from './probe.ts';
import { label } from './runtime.ts';

const NO_IMAGE = /no such image|image not known/i;
const NO_NETWORK = /network (\S+ )?not found|no such network|no configured subnet|invalid address/i;
const roles = new Map<string, Turns>();

/**
 * Makes and starts a container, in place of `old` if there is one. Nothing is stopped until the image is here, which it
 * is if it has just been `found`.
 */
export async function create(
  fleet: Fleet,
  item: ContainerItem,
  old?: Container,
  found?: LocalImage,
): Promise<Container | undefined> {
  const { shape } = item;
  passEnvironment(shape.env ?? {});
  checkSupport(fleet.runtime, shape);
  prepareProbe(shape.health);
  const image = found ?? (await findImage(fleet, item));
  const folder = folderOf(shape.role);
  const claims = claimsOf(shape, folder ? await undeclaredVolumes(folder, shape, image) : []);
  if (claims.length === 0) return replace(fleet, item, image, old);
  if (!roles.has(shape.role)) roles.set(shape.role, turns());
  return roles.get(shape.role)!(async () => {
    if (hasSibling(fleet, item)) await awaitPredecessor(fleet, item, claims);
    return replace(fleet, item, image, old);
  });
}

export function startFailure(name: string, ran: Ran): Setback {
  const cause = complaint(ran).replace(/^(docker: )?Error( response from daemon)?: /, '');
  const fixes: [RegExp, string][] = [
    [/address already in use|port is already allocated/i, 'Stop what listens on that port, or bind another.'],
    [/bind source path does not exist|statfs .*no such file/i, 'Make that path on the node, or correct the mount.'],
    [/executable file.* not found/i, 'Correct `command` or `entrypoint`: the image has no such program.'],
    [/device driver|CDI devices/i, "Install NVIDIA's container toolkit on the node, or remove `gpus`."],
  ];
  const fix = fixes.find(([pattern]) => pattern.test(ran.stderr))?.[1];
  const message = `${name} did not start: ${cause}`;
  return diskFull(message) ?? new Setback({ state: 'failed', reason: 'StartFailed', message, ...(fix && { fix }) });
}

async function findImage(fleet: Fleet, item: ContainerItem): Promise<LocalImage> {
  const { shape } = item;
  const arrival: Arrival = { id: shape.id, role: shape.role, looking: true };
  fleet.arriving.set(shape.name, arrival);
  const image = await fleet.images.find(wantedImage(item)).finally(() => (arrival.looking = false));
  if (image) return image;
  const pull = (arrival.pull = fleet.images.pull(wantedImage(item)));
  throw new Setback({ state: 'applying', reason: 'Pulling', message: pull.progress, checkIn: 1000 });
}

function hasSibling(fleet: Fleet, { shape }: ContainerItem): boolean {
  return [...fleet.roles].some(([name, role]) => role === shape.role && name !== shape.name);
}

/** A stopped one counts too: the next boot would start it. */
async function awaitPredecessor(fleet: Fleet, { shape }: ContainerItem, claims: string[]): Promise<void> {
  for (const other of await fleet.list(shape.role)) {
    const shared = other.name === shape.name ? undefined : heldClaims(other).find((claim) => claims.includes(claim));
    if (!shared) continue;
    const message = `its image is here, and it starts once ${other.name} has let go of ${shared}`;
    throw new Setback({ state: 'applying', reason: 'Predecessor', message, checkIn: 5000 });
  }
}

async function replace(fleet: Fleet, item: ContainerItem, image: LocalImage, old?: Container) {
  const { shape } = item;
  let ran = await start(fleet, item, image, old);
  if (ran.code !== 0 && NO_IMAGE.test(ran.stderr)) ran = await start(fleet, item, await findImage(fleet, item));
  if (ran.code === 0) await fleet.starts.lull();
  let made = await fleet.inspect(shape.name);
  if (ran.code !== 0 && NO_NETWORK.test(ran.stderr) && (!made || fleet.owns(made))) {
    fleet.networks.forget();
    ran = await start(fleet, item, image, made);
    made = await fleet.inspect(shape.name);
  }
  await fleet.networks.tidy(fleet.leases.release(shape.name, networksOf(shape)));
  // `run` can report failure although the container started.
  if (ran.code === 0 || (made && (!fleet.owns(made) || (isCurrent(made, shape) && !made.stopped)))) return made;
  // Docker frees a name a moment after its container has gone.
  if (/name .* is already in use/.test(ran.stderr) && !/external/.test(ran.stderr)) throw passing(shape.name);
  throw startFailure(shape.name, ran);
}

async function start(fleet: Fleet, item: ContainerItem, image: LocalImage, old?: Container): Promise<Ran> {
  const { shape } = item;
  const addresses = await reserve(fleet, item);
  await item.changing();
  if (old) await destroy(fleet, old);
  const mounts = await prepareData(fleet, shape.role, shape, image, item.progress);
  const volumes = mounts.map(({ target }) => target);
  const shared = shape.networkOf === undefined ? undefined : await fleet.inspect(shape.networkOf);
  if (shape.networkOf && !(shared && fleet.owns(shared))) throw passing(shape.networkOf);
  fleet.roles.set(shape.name, shape.role);
  const labels = {
    [label.mesh]: fleet.machine.mesh,
    [label.shape]: shape.id,
    [label.role]: shape.role,
    [label.fingerprint]: fingerprintOf(shape),
    [label.addresses]: JSON.stringify(addresses),
    [label.claims]: JSON.stringify(claimsOf(shape, volumes)),
    ...(volumes.length > 0 && { [label.volumes]: JSON.stringify(volumes) }),
    ...(shared && { [label.networkOf]: shared.id }),
  };
  const later = connections(fleet.runtime, shape.name, shape, addresses);
  const variables = fleet.scratch.handOver(shape.env);
  const args = [
    ...(later.length > 0 ? ['create'] : ['run', '--detach']),
    `--name=${shape.name}`,
    `--restart=${shape.once ? 'no' : 'always'}`,
    ...(shared ? [`--network=container:${shared.id}`] : []),
    ...runOptions(fleet.runtime, { ...shape, mounts: [...(shape.mounts ?? []), ...mounts] }, addresses),
    ...labelOptions(labels),
    ...portOptions(shape.ports),
    ...logOptions(fleet.runtime, shape.logging),
    ...variables.options,
    ...imageAndCommand(image.reference, shape),
  ];
  return fleet.starts.add(async () => {
    let ran = await fleet.run(args, { env: variables.env }).finally(variables.discard);
    for (const step of later.length > 0 ? [...later, ['start', shape.name]] : []) {
      if (ran.code === 0) ran = await fleet.run(step);
    }
    return ran;
  });
}

async function reserve(fleet: Fleet, item: ContainerItem): Promise<Record<string, string>> {
  const addresses: Record<string, string> = {};
  const letGo = fleet.networks.hold(networksOf(item.shape));
  try {
    for (const network of attachmentsOf(item.shape)) {
      const subnet = await fleet.networks.ensure(network);
      addresses[network.name] = fleet.leases.lease(item.shape.name, network.name, subnet, network.address);
    }
  } finally {
    letGo();
  }
  if (JSON.stringify(item.memory?.addresses) !== JSON.stringify(addresses)) {
    await item.remember({ ...item.memory, addresses });
  }
  return addresses;
}
