import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import type { Instance } from '../../resources/records/instance.ts';
import type { Entry } from '../../resources/sdk/record.ts';
import { claimants, type Holder, type Seat, secondHolder } from '../../resources/records/seat.ts';
import type { Context, Step } from '../../resources/sdk/stage.ts';
import { machine, type SeatState } from './machine.ts';

export function reconcileSeat(key: string, { view, previous }: Context<Seat>): Step<Seat> {
  const [name = '', node] = key.split('.');
  const asking = view.find(claimants, key);
  const standing = previous?.value?.holder;
  const observe = (from: string | undefined, holder: Holder | undefined): SeatState =>
    advance(machine, from, {
      holderStays: asking.some((it) => it.key === holder?.instance),
      wanted: asking.some((it) => it.key !== holder?.instance),
    });

  const found = observe(previous?.state, standing);
  const [first] = asking;
  if (found === 'vacant' || !first) return 'gone';
  // The old holder's last record and the new one's first are one write, so nobody ever sees two holders, or none.
  const holder =
    found === 'held' && standing
      ? standing
      : { instance: first.key, assignment: first.value.assignment, node: first.value.node };
  const refused = asking.filter((it) => it.key !== holder.instance);
  const value: Seat = {
    name,
    scope: node === undefined ? 'mesh' : 'node',
    node,
    holder,
    refused: refused.map((it) => it.key),
  };
  const handedOver = { reason: 'HandedOver', message: `from ${standing?.instance} to ${holder.instance}` };
  return {
    state: observe(found, holder),
    value,
    conditions: [
      ready('Taken', `${holder.assignment} on ${holder.node} holds ${name}`),
      ...refusal(value, holder, refused[0]),
    ],
    events: standing && standing.instance !== holder.instance ? [handedOver] : [],
  };
}

function refusal({ name, scope }: Seat, holder: Holder, newcomer: Entry<Instance> | undefined): Condition[] {
  if (!newcomer) return [];
  const { assignment, node, admitted } = newcomer.value;
  const { message, fix } = secondHolder({ assignment, node }, name, scope, holder);
  const at = {
    kind: 'Assignment' as const,
    name: assignment,
    path: ['spec', 'holds', admitted?.holds.indexOf(name) ?? 0],
  };
  return [{ ...notReady('SeatTaken', message, { fix, at }), type: 'Undisputed' }];
}
