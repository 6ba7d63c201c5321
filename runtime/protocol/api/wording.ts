// How a status is put into words, the same on both sides of the socket.
import { type Kind, kindOf, kinds, KINDS } from '../../../resources/kinds/index.ts';
import type { Position } from '../../../resources/records/resource.ts';
import type { Route } from '../../../resources/records/route.ts';
import type { Condition } from '../../../resources/sdk/conditions.ts';
import type { Text } from '../../../resources/sdk/kind.ts';
import { some } from '../../platform/words.ts';
import type { Gravity, Impact, Subject, SubjectKind, Trouble } from './status.ts';

export const subjectKinds: SubjectKind[] = [...KINDS, 'Instance'];

export function subjectKindOf(word: string): Kind | 'Instance' | undefined {
  return /^instances?$/i.test(word) ? 'Instance' : kindOf(word);
}

export function refOf({ kind, name }: Subject): string {
  return `${kind.toLowerCase()}/${name}`;
}

export function plural(kind: SubjectKind): string {
  // A newer control plane may have kinds that this release does not.
  return (kind === 'Instance' ? undefined : kinds[kind]?.plural) ?? `${kind.toLowerCase()}s`;
}

export function placeOf({ file, line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

/** The cause as one sentence, with its place in the store. */
export function sentenceOf({ cause, position }: Trouble): string {
  return position ? `${placeOf(position)} ${cause.message}` : cause.message;
}

export function impactLines({ apps, consumers, names }: Impact): string[] {
  const lists = { 'Apps that may be down': apps, 'Their consumers': consumers, 'Names that may be down': names };
  return Object.entries(lists).flatMap(([title, list]) => (list.length > 0 ? [`${title}: ${some(list, 20)}`] : []));
}

export function dnsRow({ name, node, type, value }: Route['dns'][number]): Text[] {
  return [name, type, value ?? { text: `the public address of ${node}, which has no endpoint`, tone: 'warn' }];
}

/** A `Ready` condition in one word. */
export function statusWord({ status, reason }: Condition, gravity?: Gravity): Text {
  if (status === 'Unknown' && reason !== 'Behind') return { text: 'Unknown', tone: 'bad' };
  if (status === 'True')
    return { text: ['NoNodes', 'PassedOver', 'Vacant'].includes(reason) ? reason : 'Ready', tone: 'good' };
  return { text: reason, tone: gravity === 'blocked' || gravity === 'fault' ? 'bad' : 'warn' };
}
