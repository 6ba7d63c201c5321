import type { Seat } from '../../resources/records/seat.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { type Scope, seatOf, seatFirstClaimant, taken } from './holder.ts';

export interface Facts {
  /** The holder still asks for it. Its health and its node's presence do not count. */
  holderStays: boolean;
  /** Somebody other than the holder asks for it. */
  wanted: boolean;
}

/**
 * A seat changes hands only through `handingOver`, which is never stored: the old holder's last record and the new one's
 * first are one write, so nobody ever sees two holders, or none.
 */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: Seat },
  guards: {
    wanted: ({ wanted }) => wanted,
    taken: ({ holderStays }) => holderStays,
    passedOn: ({ holderStays, wanted }) => !holderStays && wanted,
    givenUp: ({ holderStays, wanted }) => !holderStays && !wanted,
  },
  actions: { seatFirstClaimant },
  values: { holder: seatOf },
  conditions: { taken },
}).createMachine({
  id: 'seat',
  initial: 'vacant',
  states: {
    vacant: { emits: 'gone', on: { taken: 'held', wanted: 'handingOver' } },
    handingOver: { entry: 'seatFirstClaimant', emits: [], on: { taken: 'held', givenUp: 'vacant' } },
    held: { emits: [], publishes: 'holder', ready: 'taken', on: { passedOn: 'handingOver', givenUp: 'vacant' } },
  },
});
