import { Failure } from '../../../../resources/failure.ts';
import { containerRole } from '../../../../resources/names.ts';
import { serviceNames } from '../../../../resources/paths.ts';
import { daemonName, programActionId } from '../../../../resources/programs.ts';
import { instanceKey, instances } from '../../../../resources/records/instance.ts';
import type { Release } from '../../../../resources/records/release.ts';
import { shapeId } from '../../../../resources/shapes/id.ts';
import type { programRoutes } from '../../../protocol/api/routes/programs.ts';
import { callNode } from '../../../protocol/rpc/control.ts';
import type { Handler, Handlers, Served } from '../context.ts';
import { partOf, releaseOf, releasesOf } from './releases.ts';

/** How a host is told which log to read. */
type LogParams = { id: string } | { role: string };

export const programHandlers: Handlers<typeof programRoutes> = {
  'GET /v1/assignments/{assignment}/log-sources': ({ assignment, node, part }, mesh) => ({
    items: releasesOf(mesh, assignment, node).flatMap((release) =>
      logsOf(mesh, release, part).map(([name]) => ({ node: release.node, part: name })),
    ),
  }),

  'GET /v1/assignments/{assignment}/logs'({ assignment, node, part, ...reading }, mesh, call) {
    const release = releaseOf(mesh, assignment, node);
    const [, params] = logsOf(mesh, release, part)[0]!;
    return callNode(mesh.folder, release.node, 'logs', { ...params, ...reading }, call);
  },

  'GET /v1/nodes/{node}/logs': ({ node, ...reading }, { folder }, call) =>
    callNode(folder, node, 'logs', { id: shapeId.service(serviceNames.host), ...reading }, call),

  'POST /v1/assignments/{assignment}/run': runner('jobs', 'job'),
  'POST /v1/assignments/{assignment}/call': runner('capabilities', 'capability'),

  'POST /v1/assignments/{assignment}/exec'({ assignment, node, container, ...params }, mesh, call) {
    const release = releaseOf(mesh, assignment, node);
    const role = containerRole(release.id, partOf(release, 'container', Object.keys(release.containers), container));
    refuseSuspended(release);
    return callNode(mesh.folder, release.node, 'exec', { role, ...params }, call);
  },
};

function runner(folder: 'jobs' | 'capabilities', what: string): Handler<'POST /v1/assignments/{assignment}/run'> {
  return ({ assignment, node, name, args }, mesh, call) => {
    const release = releaseOf(mesh, assignment, node);
    const chosen = partOf(release, what, release.programs?.features[folder] ?? [], name);
    refuseSuspended(release);
    const id = programActionId(release.id, `${folder}/${chosen}`);
    return callNode(mesh.folder, release.node, 'run', { id, args }, call);
  };
}

function refuseSuspended({ assignment, suspend }: Release): void {
  if (suspend) throw new Failure(`${assignment} is suspended.`, 'Remove `suspend` from the assignment first.', 1);
}

/** The part that was named, or else all that keeps running, or else the jobs. There is at least one. */
function logsOf(mesh: Served, release: Release, part: string | undefined): [string, LogParams][] {
  const running = runningParts(mesh, release);
  const jobs = (release.programs?.features.jobs ?? []).map((job): [string, LogParams] => [
    job,
    { id: programActionId(release.id, `jobs/${job}`) },
  ]);
  const parts = new Map([...jobs, ...running]);
  if (parts.size === 0)
    throw new Failure(`${release.assignment} has no container, daemon or job, and so no logs.`, undefined, 1);
  if (part === undefined) return running.length > 0 ? running : jobs;
  return [[part, parts.get(partOf(release, 'container, daemon or job', [...parts.keys()], part))!]];
}

/** The holder of `mesh-proxy`, `mesh-resolver` and so on runs the service of that name. */
function runningParts(
  { state }: Served,
  { assignment, node, id, containers, programs }: Release,
): [string, LogParams][] {
  const holds = state.get(instances, instanceKey(assignment, node))?.value?.admitted?.holds ?? [];
  return [
    ...Object.keys(containers).map((name): [string, LogParams] => [name, { role: containerRole(id, name) }]),
    ...(programs?.features.daemon ? [['daemon', { id: shapeId.service(daemonName(id)) }] as [string, LogParams]] : []),
    ...holds
      .filter((seat) => Object.values(serviceNames).includes(seat))
      .map((seat): [string, LogParams] => [seat, { id: shapeId.service(seat) }]),
  ];
}
