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
  const event = { type: 'observed', ...facts };
  // A fact that is a function is asked only when a guard needs it, so it says nothing beforehand.
  if (Object.values(facts).some((fact) => typeof fact === 'function')) return rest(machine, from, event) as State;
  const known = outcomes.get(machine) ?? new Map<string, string>();
  outcomes.set(machine, known);
  const key = `${from} ${JSON.stringify(facts)}`;
  if (known.size > REMEMBERED) known.clear();
  if (!known.has(key)) known.set(key, rest(machine, from, event));
  return known.get(key) as State;
}

/** A step is pure and its facts are few, so thousands of keys share a handful of outcomes. */
const outcomes = new WeakMap<AnyStateMachine, Map<string, string>>();
const REMEMBERED = 2000;

function rest(logic: AnyStateMachine, from: string | undefined, event: { type: string }): string {
  let snapshot = from && from in logic.states ? logic.resolveState({ value: from, context: {} }) : initialTransition(logic)[0];
  const passed: unknown[] = [];
  for (;;) {
    passed.push(snapshot.value);
    const [next] = transition(logic, snapshot, event);
    if (next.value === snapshot.value) return next.value as string;
    if (passed.includes(next.value)) throw new Error(`the ${logic.id} machine goes round: ${passed.join(', ')}`);
    snapshot = next;
  }
}
