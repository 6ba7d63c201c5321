import { randomBytes } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../resources/failure.ts';
import type { TemporaryRun } from '../../resources/shapes/container.ts';
import type { Text } from '../../resources/shapes/text.ts';
import type { Machine } from '../applier.ts';
import { run } from '../program.ts';
import type { LogOptions } from '../services/manager.ts';
import { complaint } from '../setback.ts';
import { connections, imageAndCommand, labelOptions, runOptions } from './arguments.ts';
import { prepareData } from './data/prepare.ts';
import { type Fleet, fleetOf } from './fleet.ts';
import { attachmentsOf, checkNames, networksOf } from './identity.ts';
import { inspect } from './inspect.ts';
import { findRuntime, label, noRuntime } from './runtime.ts';

/** A command to run, with `env` added to a clean environment. Its stdin reaches the container. */
export interface Invocation {
  argv: string[];
  env: Record<string, string>;
  /** To be awaited afterwards, however the command ended. */
  close(): Promise<void>;
}

export interface ExecTarget {
  role: string;
  user?: string;
  terminal?: boolean;
  /** One that runs but is not ready will do, where none is ready. */
  anyState?: boolean;
}

export async function execInRole(
  machine: Machine,
  { role, user, terminal, anyState }: ExecTarget,
  command: string[],
  env?: Record<string, Text>,
): Promise<Invocation> {
  const fleet = await fleetOf(machine);
  const running = (await fleet.list(role)).filter(({ status }) => status === 'running');
  const withReadiness = (ready?: boolean) => running.find(({ name }) => fleet.lives.get(name)?.ready === ready);
  // Just after the host has started, nothing has been judged yet.
  const container = withReadiness(true) ?? (anyState ? running[0] : withReadiness(undefined));
  if (!container) {
    const state = running.length > 0 ? 'ready' : 'running';
    throw new Failure(`no container of ${role} is ${state} on ${machine.node}`, '`mesh describe` says why.', 1);
  }
  const variables = fleet.scratch.handOver(env);
  const options = [...(terminal ? ['--tty'] : []), ...(user ? [`--user=${user}`] : []), ...variables.options];
  return {
    argv: [fleet.runtime.name, 'exec', '--interactive', ...options, '--', container.id, ...command],
    env: variables.env,
    close: async () => variables.discard(),
  };
}

/** An empty `command` leaves the one in `spec`. */
export async function temporaryContainer(
  machine: Machine,
  wanted: TemporaryRun,
  command: string[],
  env?: Record<string, Text>,
  progress?: (reason: string, message: string) => void,
): Promise<Invocation> {
  checkNames(wanted);
  const fleet = await fleetOf(machine);
  const image = await obtainImage(fleet, wanted, progress);
  const volumes = await prepareData(fleet, wanted.dataOf, wanted, image, progress);
  // A terminal would take the place of the command's input, and the address belongs to the real container.
  const spec = { ...wanted, mounts: [...(wanted.mounts ?? []), ...volumes], tty: undefined, macAddress: undefined };
  const name = `mesh-temporary-${randomBytes(6).toString('hex')}`;
  const variables = fleet.scratch.handOver({ ...spec.env, ...env });
  const letGo = fleet.networks.hold(networksOf(spec));
  let closing: Promise<void> | undefined;
  const clear = async () => {
    variables.discard();
    await fleet.run(['rm', '--force', '--volumes', ...(fleet.runtime.name === 'podman' ? ['--time=0'] : []), name]);
    letGo();
    await fleet.networks.tidy(networksOf(spec)).catch(() => {});
  };
  const close = () => (closing ??= clear());
  const args = [
    '--interactive',
    `--name=${name}`,
    ...runOptions(fleet.runtime, spec, {}),
    ...labelOptions({ [label.mesh]: machine.mesh, [label.temporary]: 'true' }),
    '--log-driver=none',
    ...variables.options,
    ...imageAndCommand(image.reference, command.length > 0 ? { ...spec, command } : spec),
  ];
  try {
    fleet.networks.forget();
    for (const network of attachmentsOf(spec)) await fleet.networks.ensure(network);
    const later = connections(fleet.runtime, name, spec, {});
    if (later.length === 0) {
      return { argv: [fleet.runtime.name, 'run', ...args], env: { ...variables.env, ...fleet.env }, close };
    }
    for (const step of [['create', ...args], ...later]) {
      const ran = await fleet.run(step, { env: variables.env });
      if (ran.code !== 0) throw new Failure(`cannot make a container of ${spec.image}: ${complaint(ran)}`);
    }
    return { argv: [fleet.runtime.name, 'start', '--attach', '--interactive', name], env: {}, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The command that prints the log of a role's newest container. */
export async function containerLogs(machine: Machine, role: string, { follow, tail }: LogOptions): Promise<string[]> {
  const fleet = await fleetOf(machine);
  const [newest] = await fleet.list(role);
  if (!newest) throw new Failure(`${machine.node} has no container of ${role}`, '`mesh describe` says why.', 1);
  const options = [...(follow ? ['--follow'] : []), ...(tail === undefined ? [] : [`--tail=${tail}`])];
  return [fleet.runtime.name, 'logs', ...options, newest.id];
}

/** All that the runtime says of any container, and of its image. */
export async function inspectContainer(name: string): Promise<{ container: unknown; image: unknown }> {
  const runtime = await findRuntime();
  if (!runtime) throw noRuntime();
  const [container] = await inspect<{ Image: string }>(runtime, 'container', [name]);
  if (!container) {
    const names = (await run([runtime.name, 'ps', '--all', '--format={{.Names}}'])).stdout.split('\n').filter(Boolean);
    throw new Failure(`there is no container named ${name}`, `This node has: ${names.join(', ') || 'none'}.`, 1);
  }
  const [image] = await inspect(runtime, 'image', [container.Image]);
  return { container, image };
}

async function obtainImage(fleet: Fleet, spec: TemporaryRun, progress?: (reason: string, message: string) => void) {
  const present = await fleet.images.find(spec);
  if (present) return present;
  const pull = fleet.images.pull(spec);
  while (!pull.finished) {
    progress?.('Pulling', pull.progress);
    await Promise.race([pull.done, pause(1000)]);
  }
  if (pull.failure) throw pull.failure;
  const pulled = await fleet.images.find(spec);
  if (!pulled) throw new Failure(`cannot pull ${spec.image}: it was removed at once`);
  return pulled;
}
