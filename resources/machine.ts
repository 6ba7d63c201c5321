import { type AnyStateMachine, type EventFromLogic, initialTransition, transition } from 'xstate';

/** The one event that a controller's machine gets: the facts as they are now. */
export type Observed<Facts> = { type: 'observed' } & Facts;

/**
 * Steps a machine, as a pure function, until these facts move it no further. Machines are flat and have no context:
 * what must be remembered, deadlines included, is in the record and comes back as a fact.
 */
export function advance<M extends AnyStateMachine, State extends string = string>(
  machine: M,
  from: string | undefined,
  facts: Omit<EventFromLogic<M>, 'type'>,
): State {
  const logic: AnyStateMachine = machine;
  const event = { type: 'observed', ...facts };
  let snapshot = from && from in logic.states ? logic.resolveState({ value: from, context: {} }) : initialTransition(logic)[0];
  const passed: unknown[] = [];
  for (;;) {
    passed.push(snapshot.value);
    const [next] = transition(logic, snapshot, event);
    if (next.value === snapshot.value) return next.value as State;
    if (passed.includes(next.value)) throw new Error(`the ${logic.id} machine goes round: ${passed.join(', ')}`);
    snapshot = next;
  }
}
