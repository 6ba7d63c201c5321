import type { Instance } from '../../resources/records/instance.ts';
import { type Holder, type Seat, secondHolder } from '../../resources/records/seat.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import type { Entry } from '../../resources/sdk/record.ts';
import type { Outcome } from '../../resources/sdk/stage.ts';

export interface Scope {
  name: string;
  /** Of a seat that each node has. */
  node?: string;
  claimants: Entry<Instance>[];
  holder?: Holder;
  events: NonNullable<Outcome<Seat>['events']>;
}

export function seatFirstClaimant(scope: Scope): void {
  const { key, value } = scope.claimants[0]!;
  if (scope.holder) scope.events.push({ reason: 'HandedOver', message: `from ${scope.holder.instance} to ${key}` });
  scope.holder = { instance: key, assignment: value.assignment, node: value.node };
}

export function seatOf(scope: Scope): Seat {
  const { name, node, holder } = scope;
  const refused = rivals(scope).map(({ key }) => key);
  return { name, scope: node === undefined ? 'mesh' : 'node', node, holder, refused };
}

export function taken({ name, holder }: Scope): Condition {
  return ready('Taken', `${holder?.assignment} on ${holder?.node} holds ${name}`);
}

/** The claimants other than the holder. */
export function rivals({ claimants, holder }: Scope): Entry<Instance>[] {
  return claimants.filter(({ key }) => key !== holder?.instance);
}

export function refusal({ name, scope, holder }: Seat, newcomer: Entry<Instance> | undefined): Condition[] {
  if (!holder || !newcomer) return [];
  const { assignment, node, admitted } = newcomer.value;
  const { message, fix } = secondHolder({ assignment, node }, name, scope, holder);
  const at = {
    kind: 'Assignment' as const,
    name: assignment,
    path: ['spec', 'holds', admitted?.holds.indexOf(name) ?? 0],
  };
  return [{ ...notReady('SeatTaken', message, { fix, at }), type: 'Undisputed' }];
}
