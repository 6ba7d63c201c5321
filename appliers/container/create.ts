import { readdir } from 'node:fs/promises';
import type { Ran } from '../program.ts';
import { complaint, Setback } from '../setback.ts';
import { type Turns, turns } from '../turns.ts';
import { connections, imageAndCommand, labelOptions, logOptions, portOptions, runOptions } from './arguments.ts';
import { passEnvironment } from './environment.ts';
import type { Arrival, Fleet } from './fleet.ts';
import { claimsOf, type ContainerItem, fingerprintOf, heldClaims, isCurrent, networksOf } from './identity.ts';
import { ABSENT, type Container } from './inspect.ts';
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
  found?: string,
): Promise<Container | undefined> {
  const { shape } = item;
  passEnvironment(shape.env ?? {});
  prepareProbe(shape.health);
  const exclusive = claimsOf(shape).length > 0;
  const stopsAnother = old !== undefined || (exclusive && hasSibling(fleet, item));
  const image = found ?? ((!stopsAnother && fleet.images.guess(shape.image)) || (await findImage(fleet, item)));
  if (!exclusive) return replace(fleet, item, image, old);
  if (!roles.has(shape.role)) roles.set(shape.role, turns());
  return roles.get(shape.role)!(async () => {
    if (hasSibling(fleet, item)) await awaitPredecessor(fleet, item);
    return replace(fleet, item, image, old);
  });
}

/** Gives it its grace period first, which `rm --force` does not on Docker. */
export async function destroy(fleet: Fleet, container: Container): Promise<void> {
  fleet.forget(container.name);
  if (container.status === 'paused') await fleet.run(['unpause', container.id]);
  if (!container.stopped) await fleet.run(['stop', container.id], { timeout: 0 });
  const ran = await fleet.run(['rm', '--force', container.id]);
  if (ran.code === 0 || ABSENT.test(ran.stderr)) return void removeEmptyVolumes(fleet, container);
  if (/already in progress/.test(ran.stderr)) throw passing(container.name);
  const message = `cannot remove ${container.name}: ${complaint(ran)}`;
  throw new Setback({ state: 'failed', reason: 'RemoveFailed', message });
}

export function passing(name: string): Setback {
  return new Setback({ state: 'applying', reason: 'Stopping', message: `${name} is being stopped`, checkIn: 50 });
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
  return new Setback({ state: 'failed', reason: 'StartFailed', message, ...(fix && { fix }) });
}

/** An image's `VOLUME` leaves an anonymous one behind. One with anything in it may be somebody's data, and stays. */
async function removeEmptyVolumes(fleet: Fleet, { volumes }: Container): Promise<void> {
  for (const { name, path } of volumes) {
    const entries = await readdir(path).catch(() => undefined);
    if (entries?.length === 0) await fleet.run(['volume', 'rm', '--', name]);
  }
}

async function findImage(fleet: Fleet, { shape }: ContainerItem): Promise<string> {
  const arrival: Arrival = { id: shape.id, role: shape.role, looking: true };
  fleet.arriving.set(shape.name, arrival);
  const image = await fleet.images.find(shape.image).finally(() => (arrival.looking = false));
  if (image) return image;
  const pull = (arrival.pull = fleet.images.pull(shape));
  throw new Setback({ state: 'applying', reason: 'Pulling', message: pull.progress, checkIn: 1000 });
}

function hasSibling(fleet: Fleet, { shape }: ContainerItem): boolean {
  return [...fleet.roles].some(([name, role]) => role === shape.role && name !== shape.name);
}

/** A stopped one counts too: the next boot would start it. */
async function awaitPredecessor(fleet: Fleet, { shape }: ContainerItem): Promise<void> {
  const claims = claimsOf(shape);
  for (const other of await fleet.list(shape.role)) {
    const shared = other.name === shape.name ? undefined : heldClaims(other).find((claim) => claims.includes(claim));
    if (!shared) continue;
    const message = `its image is here, and it starts once ${other.name} has let go of ${shared}`;
    throw new Setback({ state: 'applying', reason: 'Predecessor', message, checkIn: 5000 });
  }
}

async function replace(fleet: Fleet, item: ContainerItem, image: string, old?: Container) {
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

async function start(fleet: Fleet, item: ContainerItem, image: string, old?: Container): Promise<Ran> {
  const { shape } = item;
  const addresses = await reserve(fleet, item);
  await item.changing();
  if (old) await destroy(fleet, old);
  fleet.roles.set(shape.name, shape.role);
  const labels = {
    [label.mesh]: fleet.machine.mesh,
    [label.shape]: shape.id,
    [label.role]: shape.role,
    [label.fingerprint]: fingerprintOf(shape),
    [label.addresses]: JSON.stringify(addresses),
    [label.claims]: JSON.stringify(claimsOf(shape)),
  };
  const later = connections(fleet.runtime, shape.name, shape, addresses);
  const variables = fleet.scratch.handOver(shape.env);
  const args = [
    ...(later.length > 0 ? ['create'] : ['run', '--detach']),
    `--name=${shape.name}`,
    '--restart=always',
    ...runOptions(fleet.runtime, shape, addresses),
    ...labelOptions(labels),
    ...portOptions(shape.ports),
    ...logOptions(fleet.runtime),
    ...variables.options,
    ...imageAndCommand(image, shape),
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
    for (const network of networksOf(item.shape)) {
      addresses[network] = fleet.leases.lease(item.shape.name, network, await fleet.networks.ensure(network));
    }
  } finally {
    letGo();
  }
  if (JSON.stringify(item.memory?.addresses) !== JSON.stringify(addresses)) {
    await item.remember({ ...item.memory, addresses });
  }
  return addresses;
}
