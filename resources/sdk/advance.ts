import { type AnyStateMachine, transition } from 'xstate';

/** Steps a flat machine with no context, as a pure function, until these facts move it no further. */
export function advance<State extends string>(machine: AnyStateMachine, from: State, facts: object): State {
  const known = outcomes.get(machine) ?? new Map<string, Next>();
  outcomes.set(machine, known);
  if (known.size > REMEMBERED) known.clear();
  // A fact that is a function is asked only when a guard needs it. JSON leaves it out, and its answer extends the key.
  const lazy = facts as Record<string, () => unknown>;
  const start = `${from} ${JSON.stringify(facts)}`;
  const answers: unknown[] = [];
  for (let key = start, next = known.get(key); next; next = known.get(key)) {
    if ('state' in next) return next.state as State;
    answers.push(lazy[next.ask]!());
    key += ` ${JSON.stringify(answers.at(-1))}`;
  }

  let key = start;
  const ask = (name: string): unknown => {
    known.set(key, { ask: name });
    const answer = answers.length > 0 ? answers.shift() : lazy[name]!();
    key += ` ${JSON.stringify(answer)}`;
    return answer;
  };
  // Guards see only booleans: a lazy fact is a getter, which asks once.
  const event = { ...facts, type: 'observed' };
  for (const name of Object.keys(facts)) {
    if (typeof lazy[name] !== 'function') continue;
    let answer: unknown;
    Object.defineProperty(event, name, { enumerable: false, get: () => (answer ??= ask(name)) });
  }
  const state = rest(machine, from, event);
  known.set(key, { state });
  return state as State;
}

/** What a machine does with the facts so far. */
type Next = { ask: string } | { state: string };

/** A step is pure and its facts are few, so thousands of keys share a handful of outcomes. */
const outcomes = new WeakMap<AnyStateMachine, Map<string, Next>>();
const REMEMBERED = 2000;

function rest(logic: AnyStateMachine, from: string, event: { type: string }): string {
  let snapshot = logic.resolveState({ value: from, context: {} });
  const passed: unknown[] = [];
  for (;;) {
    passed.push(snapshot.value);
    const [next] = transition(logic, snapshot, event);
    if (next.value === snapshot.value) return next.value as string;
    if (passed.includes(next.value)) throw new Error(`the ${logic.id} machine goes round: ${passed.join(', ')}`);
    snapshot = next;
  }
}
