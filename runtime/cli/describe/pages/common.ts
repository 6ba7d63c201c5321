import type { Condition } from '../../../../resources/sdk/conditions.ts';
import { declarations } from '../../../../resources/records/declaration.ts';
import { reports } from '../../../../resources/records/link.ts';
import { EVERY_NODE, type Operation, type RecordEvent } from '../../../../resources/sdk/record.ts';
import type { Plane } from '../../../plane/status/plane.ts';
import type { Records } from '../../../plane/status/records.ts';
import { problemOf, placeOf } from '../../../plane/status/cause.ts';
import { conditionsOf, summaryOf } from '../../../plane/status/conditions.ts';
import { findingsOf } from '../../../plane/status/findings.ts';
import type { Part } from '../../../plane/status/parts.ts';
import { isDeleted, type Status } from '../../../plane/status/status.ts';
import { withoutSecrets, yamlLines } from '../text/data.ts';
import { atMost, fields, type Line, section, type Span, table, toned } from '../text/lines.ts';
import { findingLines, verdict } from '../text/trouble.ts';
import { ago, pairs } from '../../../platform/words.ts';

/** What one kind adds to the page that all have. */
export interface Page {
  facts?: Record<string, Span | undefined | false>;
  body?: Line[];
  /** Commands that are likely to be wanted next. */
  next?: string[];
}

const MOST_SHAPES = 60;
const MOST_EVENTS = 10;
/** Every change goes through these, so they would crowd out the events that tell something. */
const IN_PASSING = ['Pending', 'Waiting'];

export function frame(status: Status, plane: Plane, { facts, body = [], next = [] }: Page): Line[] {
  const { kind, name, resource, troubles, warnings } = status;
  const [line = 1, column = 1] = resource?.positions[''] ?? [];
  const file =
    resource &&
    (resource.content?.builtIn && kind === 'Module' ? 'built in' : placeOf({ file: resource.file, line, column }));
  const invalid = troubles.some(({ chain }) => chain[0]?.record === 'store');
  const lastGood =
    resource && !isDeleted(status)
      ? 'Its last good version, shown below, stays in force.'
      : 'No version of it has been admitted.';
  const tell = (list: Status['troubles'], warning: boolean): Line[] =>
    findingsOf(list.map((trouble) => ({ trouble }))).flatMap((finding) =>
      findingLines(finding, { detail: 60, chain: true, warning }),
    );
  return [
    [toned('strong', `${kind} ${name}`), ': ', verdict(summaryOf(status, plane), troubles[0]?.gravity)],
    ...section(
      'Control plane',
      plane.faults.map(({ message, fix }) => [toned('warn', `${message}.`), fix ? ` ${fix}` : '']),
    ),
    ...section('Why', [...tell(troubles, false), ...(invalid ? [[lastGood]] : [])]),
    ...section('Warnings', tell(warnings, true)),
    ...section(
      'Facts',
      fields({
        File: file,
        Generation: resource && String(resource.generation),
        Deleted: ago(resource?.deleted),
        Labels: pairs(resource?.labels),
        ...facts,
      }),
    ),
    ...section(
      'Spec',
      kind === 'Secret'
        ? []
        : atMost(
            yamlLines(withoutSecrets(resource?.written)),
            60,
            `: \`mesh get ${kind.toLowerCase()} ${name} -o yaml\``,
          ),
    ),
    ...section('Conditions', conditionLines(conditionsOf(status, plane))),
    ...body,
    ...section('Events', eventLines(status.chains.flat())),
    ...section(
      'Next',
      next.map((command) => [command]),
    ),
  ];
}

export function conditionLines(conditions: Condition[]): Line[] {
  const rows = conditions.map(({ type, status, reason, message, lastTransitionTime }) => [
    type,
    toned(status === 'True' ? 'good' : status === 'False' ? 'bad' : 'warn', status),
    reason,
    ago(lastTransitionTime) || '-',
    message,
  ]);
  return rows.length > 0 ? table(rows, ['TYPE', 'STATUS', 'REASON', 'SINCE', 'MESSAGE']) : [];
}

/** Each record's machine and where it stands, on one line. */
export function statesOf(parts: Part[]): string {
  return parts
    .flatMap((part) =>
      part.document?.state || !part.document
        ? [`${part.type.name} ${part.document?.state ?? problemOf(part)?.reason.toLowerCase()}`]
        : [],
    )
    .join(', ');
}

export function eventLines(parts: Part[]): Line[] {
  const events = parts.flatMap(({ type, key, document }) =>
    (document?.events ?? []).map((event) => ({ ...event, record: `${type.name}/${key}` })),
  );
  const latest = events
    .filter(({ reason }) => !IN_PASSING.includes(reason))
    .sort((a, b) => a.at - b.at)
    .slice(-MOST_EVENTS);
  return table(latest.map((event) => [ago(event.at), reasonOf(event), toned('dim', event.record), event.message]));
}

export function reasonOf({ reason, warning }: RecordEvent): Span {
  return warning ? toned('warn', reason) : reason;
}

export interface Wanted {
  node: string;
  id: string;
  /** The shape's digest, or the token of its removal. */
  digest: string;
  removal?: boolean;
}

export function wantedBy(parts: Part[]): Wanted[] {
  const wanted = (it: Operation): Wanted =>
    it.op === 'ensure'
      ? { node: it.node, id: it.shape.id, digest: it.digest }
      : { node: it.node, id: it.id, digest: it.token, removal: true };
  const all = parts
    .flatMap(({ document }) => document?.operations ?? [])
    .filter(({ node }) => node !== EVERY_NODE)
    .map(wanted);
  return [...new Map(all.map((it) => [`${it.node} ${it.id} ${it.digest}`, it])).values()];
}

export function wantedOn(records: Records, node: string): Wanted[] {
  const { shapes = [], removals = [] } = records.value(declarations, node)?.declaration ?? {};
  return [
    ...shapes.map(({ id, digest }) => ({ node, id, digest })),
    ...removals.map(({ id, token }) => ({ node, id, digest: token, removal: true })),
  ];
}

export function isReadBack(records: Records, { node, id, digest, removal }: Wanted): boolean {
  const report = records.value(reports, node)?.shapes[id];
  return report?.digest === digest && report.state === (removal ? 'removed' : 'ready');
}

/** Each shape with what its host read back. Those that are not as declared come first. */
export function shapeLines(records: Records, wanted: Wanted[]): Line[] {
  const sorted = [...wanted].sort((a, b) => Number(isReadBack(records, a)) - Number(isReadBack(records, b)));
  const rows = sorted.map((it): Span[] => {
    const found = records.value(reports, it.node)?.shapes[it.id];
    const report = found?.digest === it.digest ? found : undefined;
    const state = report?.state ?? (it.removal ? 'to remove' : 'pending');
    const tone = isReadBack(records, it)
      ? 'good'
      : ['pending', 'to remove', 'waiting', 'applying'].includes(state)
        ? 'warn'
        : 'bad';
    const { readBack, address, failures } = report?.facts ?? {};
    const said = [report?.message, readBack, address && `at ${address}`, failures && `failures: ${failures}`];
    return [it.id, toned(tone, state), said.filter(Boolean).join('; ')];
  });
  return atMost(table(rows), MOST_SHAPES, `: \`mesh render ${wanted[0]?.node}\``);
}
