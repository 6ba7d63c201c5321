import { getAdjacencyMap } from 'xstate/graph';
import { advance } from '../../resources/sdk/advance.ts';

/** What is wrong with a controller's machine, found by giving each state all the facts that its guards can tell apart. */
export function faultsOf(logic) {
  const names = new Set();
  const taken = new Set();
  const eventsIn = (snapshot) =>
    eachAnswer((fact) => {
      const event = new Proxy({}, { get: (_, name) => (name === 'type' ? 'observed' : (names.add(name), fact(name))) });
      for (const transition of logic.getTransitionData(snapshot, event)) taken.add(transition);
    }).map((facts) => ({ type: 'observed', ...facts }));
  const reached = Object.values(getAdjacencyMap(logic, { events: eventsIn })).map(({ state }) => state.value);

  const faults = new Set();
  for (const { key, transitions } of Object.values(logic.states)) {
    if (!reached.includes(key)) faults.add(`no facts reach ${key}`);
    for (const transition of [...transitions.values()].flat())
      if (!taken.has(transition)) faults.add(`no facts take ${transition.guard} from ${key}`);
  }
  for (const state of reached) {
    eachAnswer((fact) => {
      try {
        advance(logic, state, Object.fromEntries([...names].map((name) => [name, () => fact(name)])));
      } catch (error) {
        faults.add(error.message);
      }
    });
  }
  return [...faults];
}

/** Runs `decide` once for each way in which the facts that it asks for can be answered, and gives those answers. */
function eachAnswer(decide) {
  const all = [{}];
  for (const facts of all) {
    decide((name) => {
      if (!(name in facts)) all.push({ ...facts, [name]: true });
      return (facts[name] ??= false);
    });
  }
  return all;
}
