import { routes } from '../../../../resources/records/route.ts';
import type { Description } from '../../../protocol/api/description.ts';
import type { Event, Subject, SubjectKind, Trouble } from '../../../protocol/api/status.ts';
import { conditionsOf, readyConditionOf, type Trust } from '../conditions.ts';
import { definitionOf } from '../definition.ts';
import { eventsOf } from '../events.ts';
import { findingsOf } from '../findings.ts';
import { routeNames } from '../impact.ts';
import { isFailedJob } from '../jobs.ts';
import type { Part } from '../parts.ts';
import type { Records } from '../records.ts';
import { withoutSecrets } from '../secrets.ts';
import { type Status, statusOf } from '../status.ts';
import type { Asked } from '../subject.ts';
import { requireStatus, subjectsOf } from '../subjects.ts';
import { factsOf, type Page, section, table } from './blocks.ts';
import { assignmentPage, instancePage } from './instance.ts';
import { meshPage } from './mesh.ts';
import { modulePage } from './module.ts';
import { nodePage } from './node.ts';
import { routePage } from './route.ts';
import { seatPage } from './seat.ts';
import { shapeTable, statesOf, wantedBy } from './shapes.ts';

const MOST_EVENTS = 10;
/** Every change goes through these, so they would crowd out the events that tell something. */
const IN_PASSING = ['Pending', 'Waiting'];

/** For kinds that show more than their definitions can. */
const pages: Partial<Record<SubjectKind, (records: Records, status: Status, plane: Trust) => Page>> = {
  Mesh: meshPage,
  Node: nodePage,
  Module: modulePage,
  Assignment: assignmentPage,
  Instance: instancePage,
  Seat: seatPage,
  Route: routePage,
};

/** Each is read with a `look` of its own, so that the records of all of a kind are never held at once. */
export function* descriptionsOf(look: () => Records, asked: Asked[], plane: Trust): Generator<Description> {
  for (const one of asked) {
    for (const subject of subjectsOf(look(), [one])) {
      const records = look();
      const statuses = one.name === undefined ? [statusOf(records, subject)] : lookUp(records, subject);
      for (const status of statuses) if (status.exists) yield descriptionOf(records, status, plane);
    }
  }
}

function descriptionOf(records: Records, status: Status, plane: Trust): Description {
  const { kind, name, resource, troubles, warnings } = status;
  const { definition, subject } = definitionOf(records, status);
  const defined = definition?.page?.(subject) ?? {};
  const page = (pages[kind] ?? plainPage)(records, status, plane);
  const [line = 1, column = 1] = resource?.positions[''] ?? [];
  const findings = (all: Trouble[]) => findingsOf(all.map((trouble) => ({ trouble })));
  return {
    kind,
    name,
    ready: readyConditionOf(status, plane),
    gravity: troubles[0]?.gravity,
    well: troubles.length === 0 && !warnings.some(isFailedJob),
    troubles: findings(troubles),
    warnings: findings(warnings),
    invalid: troubles.some(({ chain }) => chain[0]?.record === 'store'),
    resource: resource && {
      position: resource.content?.builtIn && kind === 'Module' ? undefined : { file: resource.file, line, column },
      generation: resource.generation,
      deleted: resource.deleted,
      labels: resource.labels,
      spec: definition?.hidesSpec ? undefined : withoutSecrets(resource.written),
    },
    facts: factsOf({ ...page.facts, ...defined.facts }),
    conditions: conditionsOf(status, plane),
    blocks: [
      ...(defined.tables ?? []).flatMap(({ title, header, rows }) => section(title, table(rows, header))),
      ...(page.body ?? []),
    ],
    events: recentEvents(status.chains.flat()),
    next: [...(defined.next ?? []), ...(page.next ?? [])],
  };
}

export function recentEvents(parts: Part[]): Event[] {
  return parts
    .flatMap(({ document }) => (document ? eventsOf(document) : []))
    .filter(({ reason }) => !IN_PASSING.includes(reason))
    .sort((a, b) => a.at - b.at)
    .slice(-MOST_EVENTS);
}

/** A route is also found by one of its names, or by their first label. */
function lookUp(records: Records, subject: Subject): Status[] {
  const status = statusOf(records, subject);
  if (status.exists) return [status];
  const isCalled = (name: string): boolean => name === subject.name || name.startsWith(`${subject.name}.`);
  const names = new Set(
    (subject.kind === 'Route' ? records.keys(routes) : []).flatMap((key) => {
      const route = records.shared(routeNames, key);
      if (!route?.names.some(isCalled)) return [];
      return route.from.startsWith('route/') ? route.from.slice('route/'.length) : key;
    }),
  );
  return (names.size > 0 ? [...names] : [subject.name]).map((name) =>
    requireStatus(records, { kind: subject.kind, name }),
  );
}

function plainPage(records: Records, { chains }: Status): Page {
  const parts = chains.flat();
  return { facts: { States: statesOf(parts) }, body: section('Shapes', shapeTable(records, wantedBy(parts))) };
}
