// The host's part in `mesh import`: the only place where it touches a container that the mesh did not make.
import { statSync } from 'node:fs';
import { inspect, inspectContainers, listContainers } from '../../appliers/container/inspect.ts';
import { findRuntime, label, type Runtime } from '../../appliers/container/runtime.ts';
import { run } from '../../appliers/program.ts';
import { complaint } from '../../appliers/setback.ts';
import { Failure } from '../../resources/failure.ts';
import type { HandOver, Projects, Survey } from '../protocol/link/host-calls.ts';
import { noContainers } from './appliers.ts';
import type { Host } from './host.ts';

const PROJECT = 'com.docker.compose.project';

interface Mounts {
  Mounts?: { Type: string; Name?: string; Source: string; Destination: string }[];
}

export async function composeProjects(host: Host): Promise<Projects> {
  const runtime = host.hostAppliers.appliers.container && (await findRuntime());
  if (!runtime) throw noContainers();
  const containers = await listContainers(runtime, [`label=${PROJECT}`]);
  // An image that Compose built hands the label down to any container of it.
  const made = containers.filter(
    ({ labels }) => 'com.docker.compose.container-number' in labels || 'com.docker.compose.oneoff' in labels,
  );
  return made.map(({ id, labels }) => ({ project: labels[PROJECT]!, container: id }));
}

export async function handOver(host: Host, request: HandOver): Promise<Survey | object> {
  const runtime = host.hostAppliers.appliers.container && (await findRuntime());
  if (!runtime) throw noContainers();
  const [old] = (await inspectContainers(runtime, [request.container])).values();
  if (!old) throw new Failure(`The container ${request.container.slice(0, 12)} is gone.`, undefined, 1);
  if (label.mesh in old.labels) throw new Failure(`${old.name} is run by a mesh already.`, undefined, 1);
  if (request.step === 'survey') return survey(runtime, old.id);
  if (request.step === 'reinstate') {
    await requireAbsent(host, runtime, request.successor);
    await setRestart(runtime, old.id, request.restart);
    if (request.running) await must(runtime, 'start', old.id);
  } else {
    // In this order, a reboot in between leaves it stopped.
    await setRestart(runtime, old.id, 'no');
    await must(runtime, 'stop', old.id);
    const [after] = (await inspectContainers(runtime, [old.id])).values();
    if (after?.status !== 'down') throw new Failure(`${old.name} does not stay stopped.`, 'Stop what starts it.', 1);
  }
  // The control plane judges ports by the profile.
  await host.sweep();
  return {};
}

async function survey(runtime: Runtime, id: string): Promise<Survey> {
  const [{ Mounts: mounts = [] } = {}] = await inspect<Mounts>(runtime, 'container', [id]);
  const names = mounts.flatMap(({ Type, Name }) => (Type === 'volume' && Name ? [Name] : []));
  const volumes = JSON.parse(names.length > 0 ? await must(runtime, 'volume', 'inspect', ...names) : '[]') as {
    Name: string;
    Driver: string;
    Options?: Record<string, string> | null;
  }[];
  const changes = (await must(runtime, 'diff', id)).match(/(?<=^[AC] ).*/gm) ?? [];
  const parents = new Set(changes.map((path) => path.slice(0, path.lastIndexOf('/'))));
  const mounted = (path: string): boolean => mounts.some(({ Destination }) => `${Destination}/`.startsWith(`${path}/`));
  const passing = /^\/(tmp|run|dev|proc|sys|var\/(run|tmp|cache))(\/|$)|^\/etc$|\/docker-init$/;
  return {
    runtime: runtime.name,
    mountedOnDemand: volumes.filter((it) => it.Driver !== 'local' || it.Options?.device).map(({ Name }) => Name),
    written: changes.filter((path) => !parents.has(path) && !mounted(path) && !passing.test(path)).slice(0, 1000),
    bound: Object.fromEntries(
      volumes.flatMap(({ Name, Driver, Options }) =>
        Driver === 'local' && /\br?bind\b/.test(Options?.o ?? '') && Options?.device ? [[Name, Options.device]] : [],
      ),
    ),
    files: mounts
      .filter(({ Type, Source }) => Type === 'bind' && !statSync(Source, { throwIfNoEntry: false })?.isDirectory())
      .map(({ Source }) => Source),
  };
}

/** A container that is only declared would be started, and a stopped one would be at the next boot. */
async function requireAbsent({ engine, inventory }: Host, runtime: Runtime, id: string): Promise<void> {
  const shapes = [...engine.shapes(), ...Object.values(inventory.entries).map(({ shape }) => shape)];
  const declared = shapes.some((shape) => shape?.type === 'container' && shape.role.startsWith(`${id}/`));
  if (!declared && (await listContainers(runtime, [`label=mesh.id=${id}`])).length === 0) return;
  throw new Failure(`The container of ${id} is still there.`, `\`mesh describe assignment ${id}\` says why.`, 1);
}

/** Only where it differs: Podman before 5.1 cannot change it. */
async function setRestart(runtime: Runtime, id: string, wanted: string): Promise<void> {
  const policy = await must(runtime, 'container', 'inspect', '--format={{.HostConfig.RestartPolicy.Name}}', id);
  if ((policy.trim() || 'no') !== wanted.split(':')[0]) await must(runtime, 'update', `--restart=${wanted}`, id);
}

async function must({ name }: Runtime, ...args: string[]): Promise<string> {
  const ran = await run([name, ...args], { timeout: 15 * 60_000 });
  if (ran.code === 0) return ran.stdout;
  throw new Failure(`\`${name} ${args[0]}\` failed: ${complaint(ran)}`, undefined, 1);
}
