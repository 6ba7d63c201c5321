import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';
import type { InstanceState } from '../../resources/records/instance.ts';

export interface InstanceFacts {
  /** What admission says of the assignment as it is written now, or `leaving` once it may be removed. */
  verdict: InstanceState;
  /** Some version of it has been admitted. */
  running: boolean;
}

const to = <S extends InstanceState>(...targets: S[]): { observed: { guard: S; target: S }[] } => ({
  observed: targets.map((target) => ({ guard: target, target })),
});

/** A refusal or a hold leaves the last admitted version in force. Only `leaving` takes anything away. */
export const machine = setup({
  types: { events: {} as Observed<InstanceFacts> },
  guards: {
    waiting: ({ event }) => event.verdict === 'waiting' || (event.verdict === 'passed' && event.running),
    passed: ({ event }) => event.verdict === 'passed' && !event.running,
    refused: ({ event }) => event.verdict === 'refused',
    held: ({ event }) => event.verdict === 'held',
    admitted: ({ event }) => event.verdict === 'admitted',
    leaving: ({ event }) => event.verdict === 'leaving',
  },
}).createMachine({
  id: 'assignments',
  initial: 'waiting',
  states: {
    waiting: { on: to('passed', 'refused', 'held', 'admitted', 'leaving') },
    passed: { on: to('waiting', 'refused', 'held', 'admitted') },
    refused: { on: to('waiting', 'passed', 'held', 'admitted', 'leaving') },
    held: { on: to('waiting', 'passed', 'refused', 'admitted', 'leaving') },
    admitted: { on: to('waiting', 'refused', 'held', 'leaving') },
    leaving: { on: to('waiting', 'refused', 'held', 'admitted') },
  },
});
