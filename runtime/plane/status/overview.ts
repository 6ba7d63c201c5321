import { foldersOf, leftCopies, sizeAndAge } from '../../../resources/copies.ts';
import { appIdentities } from '../../../resources/records/identity.ts';
import { settings } from '../../../resources/records/node.ts';
import { routes } from '../../../resources/records/route.ts';
import type { Finding, LeftCopy, Overview, Plane, Standing, SubjectKind } from '../../protocol/api/status.ts';
import { plural, refOf } from '../../protocol/api/wording.ts';
import { troubleFrom } from './cause.ts';
import { findingsOf, listOf } from './findings.ts';
import { routeNames } from './impact.ts';
import { isFailedJob } from './jobs.ts';
import type { Records } from './records.ts';
import { keysWith } from './skim.ts';
import { isReadyNow, standingOf } from './status.ts';
import { mainKinds } from './subject.ts';
import { rowOf, type Summary } from './summary.ts';
import { survey } from './survey.ts';

/** The whole mesh, with at most `limit` of each list of findings, rows and names. */
export function overviewOf(records: Records, plane: Plane, limit = 50): Overview {
  const { statuses, loose } = survey(records);
  const gather = (pick: 'troubles' | 'warnings') =>
    statuses.flatMap((status) => status[pick].map((trouble) => ({ ref: refOf(status), trouble })));
  // No node is connected to a control plane that is down, and that is no fault of the node's.
  const isOwn = ({ trouble }: Finding): boolean => plane.running || trouble.cause.reason !== 'Disconnected';
  const findings = [
    ...findingsOf(
      plane.faults.map((fault) => ({ trouble: troubleFrom('control plane', fault, fault.fix ? 'fault' : 'progress') })),
    ),
    ...findingsOf([...loose.map((trouble) => ({ trouble })), ...gather('troubles')]).filter(isOwn),
  ];
  const said = new Set(findings.map(({ trouble }) => trouble.cause.message));
  const others = findingsOf(gather('warnings')).filter(({ trouble }) => !said.has(trouble.cause.message));
  const jobs = others.filter(({ trouble }) => isFailedJob(trouble));
  const names = namesIn(records);
  return {
    plane,
    name: records.value(settings, 'mesh')?.name,
    well: findings.length + jobs.length === 0,
    faults: listOf(
      findings.filter(({ trouble }) => trouble.gravity !== 'progress'),
      limit,
    ),
    failingJobs: listOf(jobs, limit),
    underWay: listOf(
      findings.filter(({ trouble }) => trouble.gravity === 'progress'),
      limit,
    ),
    warnings: listOf(
      others.filter(({ trouble }) => !isFailedJob(trouble)),
      limit,
    ),
    kinds: mainKinds.map((kind) =>
      listing(
        records,
        plane,
        kind,
        statuses.filter((it) => it.kind === kind),
        limit,
      ),
    ),
    names: names.slice(0, limit),
    nameCount: names.length,
    leftBehind: keysWith(records, appIdentities, 'leftCopies').flatMap((id) => leftBehindBy(records, id)),
  };
}

export function leftBehindBy(records: Records, id: string): LeftCopy[] {
  return leftCopies(records.value(appIdentities, id)).map(([node, copy]) => ({
    id,
    node,
    folders: foldersOf(id, copy),
    sizeAndAge: sizeAndAge(copy, Date.now()),
  }));
}

function listing(
  records: Records,
  plane: Plane,
  kind: SubjectKind,
  all: Summary[],
  limit: number,
): Overview['kinds'][number] {
  const isFaulty = ({ troubles }: Summary): number => Number(troubles.some(({ gravity }) => gravity !== 'progress'));
  const unready = all
    .filter((it) => !isReadyNow(it))
    .sort((a, b) => isFaulty(b) - isFaulty(a))
    .slice(0, limit);
  const names: Record<Standing, string[]> = { ready: [], suspended: [], unknown: [], 'not ready': [] };
  for (const summary of all) names[standingOf(summary)].push(summary.name);
  const rows = (all.length <= limit ? all : unready).map((summary) => rowOf(records, summary, plane));
  return { kind, plural: plural(kind), names, rows, unready: unready.map(({ name }) => name) };
}

function namesIn(records: Records): Overview['names'] {
  const all = records.keys(routes).flatMap((key) => records.derive(routeNames, key) ?? []);
  return [...new Map(all.map((it) => [it.internal, it])).values()].map(({ internal, from, names }) => ({
    internal,
    from,
    others: names.filter((name) => name !== internal),
  }));
}
