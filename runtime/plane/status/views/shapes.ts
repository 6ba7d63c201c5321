import { declarations } from '../../../../resources/records/declaration.ts';
import { reports } from '../../../../resources/records/link.ts';
import type { Text } from '../../../../resources/sdk/kind.ts';
import { EVERY_NODE, type Operation } from '../../../../resources/sdk/record.ts';
import type { Block } from '../../../protocol/api/description.ts';
import { problemOf } from '../cause.ts';
import type { Part } from '../parts.ts';
import type { Records } from '../records.ts';
import { atMost, table, toned } from './blocks.ts';

const MOST_SHAPES = 60;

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
export function shapeTable(records: Records, wanted: Wanted[]): Block[] {
  const sorted = [...wanted].sort((a, b) => Number(isReadBack(records, a)) - Number(isReadBack(records, b)));
  const rows = sorted.map((it): Text[] => {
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
  return atMost(table(rows), MOST_SHAPES, `mesh render ${wanted[0]?.node}`);
}

/** Each record's machine and where it stands, on one line. */
export function statesOf(parts: Part[]): string {
  return parts
    .flatMap((part) =>
      part.document?.state || !part.document
        ? [`${part.type.title} ${part.document?.state ?? problemOf(part)?.reason.toLowerCase()}`]
        : [],
    )
    .join(', ');
}
