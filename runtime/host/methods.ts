import { setTimeout as pause } from 'node:timers/promises';
import { through } from '../../appliers/portable/perform.ts';
import { spawnGroup } from '../../appliers/portable/spawn.ts';
import { containerLogs, execInRole, inspectContainer, type LogOptions, serviceLogs } from '../../appliers/system.ts';
import { Failure } from '../../resources/failure.ts';
import type { Exited, HandOver, Rescued } from '../protocol/link/host-calls.ts';
import type { Call, Methods } from '../protocol/rpc/call.ts';
import { noContainers } from './appliers.ts';
import { composeProjects, handOver } from './hand-over.ts';
import type { Host } from './host.ts';
import { inTerminal, type Size } from './terminal.ts';

const TIMEOUT = 30_000;

/** What the control plane may ask of a host. */
export function linkMethods(host: Host, leave: () => Promise<unknown>): Methods {
  return {
    ping: () => ({}),
    run: (params: RunParams, call: Call) => runAction(host, params, call),
    logs: (params: LogsParams, call: Call) => logs(host, params, call),
    exec: (params: ExecParams, call: Call) => exec(host, params, call),
    inspect: ({ container }: { container: string }) => {
      if (!host.hostAppliers.appliers.container) throw noContainers();
      return inspectContainer(container);
    },
    sweep: async () => {
      await host.sweep();
      await Promise.race([host.engine.rest(), pause(TIMEOUT, undefined, { ref: false })]);
      return {};
    },
    handOver: (request: HandOver) => handOver(host, request),
    composeProjects: () => composeProjects(host),
    rescue: () => rescue(host),
    leave,
  };
}

export async function rescue(host: Host): Promise<Rescued> {
  await host.rescue();
  const began = performance.now();
  const isWorthWaiting = (): boolean => performance.now() - began < (host.link?.status.linked ? TIMEOUT : 5000);
  while (host.serial === undefined && isWorthWaiting()) await pause(50);
  await Promise.race([host.engine.rest(), pause(TIMEOUT, undefined, { ref: false })]);
  const shapes = host.engine.shapes();
  const ready = shapes.filter(({ id }) => host.engine.reports.get(id)?.state === 'ready').length;
  const { node } = host.hostAppliers.machine;
  return { node, declared: host.serial !== undefined, cause: host.link?.status.cause, ready, shapes: shapes.length };
}

interface RunParams {
  id: string;
  args?: string[];
  /** The node that calls. Absent for the operator. */
  caller?: string;
}

async function runAction(
  { engine, hostAppliers }: Host,
  { id, args = [], caller }: RunParams,
  call: Call,
): Promise<Exited> {
  const shape = engine.shapes().find((each) => each.id === id);
  const { node } = hostAppliers.machine;
  if (shape?.type !== 'action')
    throw new Failure(`${node} has no ${id}.`, `\`mesh describe node ${node}\` lists what it has.`, 1);
  const callers = 'called' in shape.when ? shape.when.callers : undefined;
  if (caller !== undefined && callers !== 'all' && !callers?.includes(caller)) {
    throw new Failure(`${id} does not admit calls from ${caller}.`, 'Admit that node in the module.', 1);
  }
  const report = engine.reports.get(id);
  if (report?.state === 'waiting' || report?.state === 'refused') {
    throw new Failure(
      `${id} is not in place on ${node}: ${report.message}.`,
      `\`mesh describe node ${node}\` says more.`,
      1,
    );
  }
  const env: Record<string, string> = caller === undefined ? {} : { MESH_CALLER: caller };
  const { exitCode, timedOut } = await hostAppliers.actions.call(shape, args, { ...call, env });
  if (timedOut) call.stderr.write(`${id} was ended at its timeout\n`);
  return { exitCode };
}

/** `id` is a container's or a service's shape. */
type LogsParams = LogOptions & { id?: string; role?: string };

async function logs(
  { engine, hostAppliers, inventory }: Host,
  { id = '', role, follow, tail }: LogsParams,
  call: Call,
): Promise<Exited> {
  const { machine, system, appliers } = hostAppliers;
  const shape = engine.shapes().find((each) => each.id === id) ?? inventory.entries[id]?.shape;
  if (shape?.type === 'action') {
    const facts = engine.reports.get(id)?.facts;
    for (const line of facts?.logs ?? facts?.output?.split('\n') ?? []) call.stdout.write(`${line}\n`);
    return { exitCode: 0 };
  }
  if (!appliers.container) throw noContainers();
  const ofRole = shape?.type === 'container' ? shape.role : role;
  const service = shape?.type === 'service' ? shape.name : id === 'service:mesh-host' ? 'mesh-host' : undefined;
  if (ofRole === undefined && service === undefined) throw new Failure(`${machine.node} has no ${id}.`, undefined, 1);
  const argv = service
    ? serviceLogs(system, service, { follow, tail })
    : await containerLogs(machine, ofRole!, { follow, tail });
  const [stdout, stderr] = [engine.secrets.filter(call.stdout), engine.secrets.filter(call.stderr)];
  const { exitCode } = await spawnGroup(argv, { stdout, stderr, signal: call.signal });
  await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.end(resolve))));
  return { exitCode };
}

interface ExecParams extends Size {
  role: string;
  command: string[];
  user?: string;
  tty?: boolean;
}

async function exec(
  { hostAppliers }: Host,
  { role, command, user, tty, ...size }: ExecParams,
  call: Call,
): Promise<Exited> {
  if (!hostAppliers.appliers.container) throw noContainers();
  const { exitCode } = await through(
    (mark) => execInRole(hostAppliers.machine, { role, user, terminal: tty, anyState: true }, command, mark),
    ({ argv, env }) => (tty ? inTerminal(argv, env, size, call) : spawnGroup(argv, { ...call, env })),
    call.signal,
  );
  return { exitCode };
}
