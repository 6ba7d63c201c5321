import { type AnyStateMachine, setup } from 'xstate';
import type { Shape } from '../shapes/shape.ts';
import { advance } from './advance.ts';
import { type Condition, readyOf } from './conditions.ts';
import type { Context, Outcome, Stage, Step } from './stage.ts';

const MOST_ENTRIES = 12;

export interface MachineTypes {
  /** What guards decide on. Each is a boolean. */
  facts: object;
  /** What emitters, values and conditions are made from. A list of shapes is for its `node`. */
  scope: unknown;
  /** The record's value, where states publish it. */
  value?: unknown;
  /** What `hasTag` may be asked. */
  tags?: string;
}

export type ShapesByNode = Record<string, Shape[]>;

/** A fact that is costly may be given as a function, which is called only if a guard reads it. */
export type LazyFacts<Facts> = { [Name in keyof Facts]: boolean | (() => boolean) };

interface Implementations<
  T extends MachineTypes,
  Guard extends string,
  Emitter extends string,
  Value extends string,
  Ready extends string,
  Entry extends string,
> {
  types: T;
  guards: Record<Guard, (facts: T['facts']) => boolean>;
  emitters?: Record<
    Emitter,
    (scope: T['scope']) => ShapesByNode | (T['scope'] extends { node: string } ? Shape[] : never)
  >;
  /** Joins what a state's emitters gave for one node, in their order, where a plain list of them will not do. */
  merge?: (shapes: Shape[], scope: T['scope']) => Shape[];
  /** `shapes` is what the state emitted, on all nodes. No value leaves the record's as it was. */
  values?: Record<Value, (scope: T['scope'], shapes: Shape[]) => T['value'] | undefined>;
  conditions?: Record<Ready, (scope: T['scope'], shapes: Shape[], value: T['value']) => Condition>;
  /** What `settle` does to the scope on entering a state. */
  actions?: Record<Entry, (scope: T['scope'], from: string) => void>;
}

/** What a state gives. It is also the `meta` of its xstate node. */
export interface StateOutput<Emitter = string, Value = string, Ready = string, Entry = string, Tag = string> {
  /** The whole set of its shapes. `unchanged` keeps those that the record has; `gone` drops them and the record. */
  emits: readonly Emitter[] | 'unchanged' | 'gone';
  publishes?: Value;
  ready?: Ready;
  entry?: Entry;
  tags?: readonly Tag[];
}

interface Definition<State extends string, Guard extends string, Output> {
  id: string;
  initial: NoInfer<State>;
  /** `on` maps guards to targets. The first guard that passes is taken. */
  states: Record<State, Output & { on?: Partial<Record<Guard, NoInfer<State>>> }>;
  /** For each state that stored records may still name, the one that they open in. */
  formerly?: Record<string, NoInfer<State>>;
}

interface Setup<T extends MachineTypes, Guard extends string, Output> {
  createMachine<State extends string>(definition: Definition<State, Guard, Output>): Machine<T, State>;
}

export interface Machine<T extends MachineTypes = MachineTypes, State extends string = string> {
  logic: AnyStateMachine;
  /** The state that a stored record opens in. */
  open(stored: string | undefined): State;
  /** Takes transitions until these facts move it no further. */
  advance(from: string | undefined, facts: LazyFacts<T['facts']>): State;
  /**
   * `advance`, for a machine with entry actions. Where these facts leave it in another state, that state's action runs,
   * and the facts are taken anew. A state that it only passes through is not entered.
   */
  settle(from: string | undefined, observe: (state: State) => LazyFacts<T['facts']>, scope: T['scope']): State;
  hasTag(state: State, tag: T['tags']): boolean;
  emit(state: State, scope: T['scope']): Emission<T['value'], State>;
  /** `advance`, then `emit`. */
  step(from: string | undefined, facts: LazyFacts<T['facts']>, scope: T['scope']): Emission<T['value'], State>;
}

/** What a state gave. Only a machine makes one, and nothing can change it. */
class Emission<Value = unknown, State extends string = string> {
  readonly #logic: AnyStateMachine;

  constructor(
    logic: AnyStateMachine,
    readonly state: State,
    readonly shapes: Readonly<Record<string, readonly Shape[]>> | 'unchanged' | 'gone',
    readonly value?: Value,
    readonly ready?: Condition,
  ) {
    this.#logic = logic;
    Object.freeze(this);
  }

  static isFrom(emitted: object, logic: AnyStateMachine): boolean {
    return #logic in emitted && emitted.#logic === logic;
  }
}

export type { Emission };

/**
 * As xstate's `setup`, for a controller's machine. It is flat, has no context, and gets one event: the facts as they are
 * now. What must be remembered beside the state, deadlines included, is in the record and comes back as a fact.
 */
export function setupMachine<
  T extends MachineTypes,
  Guard extends string,
  Emitter extends string = never,
  Value extends string = never,
  Ready extends string = never,
  Entry extends string = never,
>(
  named: Implementations<T, Guard, Emitter, Value, Ready, Entry>,
): Setup<T, Guard, StateOutput<Emitter, Value, Ready, Entry, T['tags']>> {
  type Output = StateOutput<Emitter, Value, Ready, Entry, T['tags']>;

  function shapesOf(emitters: readonly Emitter[], scope: T['scope']): ShapesByNode {
    const all: ShapesByNode = {};
    for (const name of emitters) {
      const given = named.emitters![name](scope);
      const byNode: ShapesByNode = Array.isArray(given) ? { [(scope as { node: string }).node]: given } : given;
      for (const node in byNode) (all[node] ??= []).push(...byNode[node]!);
    }
    for (const node in all) Object.freeze((all[node] = named.merge?.(all[node]!, scope) ?? all[node]!));
    return Object.freeze(all);
  }

  function createMachine<State extends string>(definition: Definition<State, Guard, Output>): Machine<T, State> {
    const { initial, states, formerly } = definition;
    const renamed = new Map(Object.entries(formerly ?? {}));
    check(definition, named);
    const logic = logicOf(definition, named.guards);
    const machine: Machine<T, State> = {
      logic,
      open: (stored = initial) =>
        Object.hasOwn(states, stored) ? (stored as State) : (renamed.get(stored) ?? initial),
      advance: (from, facts) => advance(logic, machine.open(from), facts),
      settle(from, observe, scope) {
        let state = machine.open(from);
        for (let steps = 0; steps < MOST_ENTRIES; steps++) {
          const to = advance<State>(logic, state, observe(state));
          if (to === state) return state;
          const { entry } = states[to];
          if (entry) named.actions![entry](scope, state);
          state = to;
        }
        throw new Error(`the ${logic.id} machine does not come to rest`);
      },
      hasTag: (state, tag) => states[state].tags?.includes(tag) ?? false,
      emit(state, scope) {
        const { emits, publishes, ready } = states[state];
        const shapes = typeof emits === 'string' ? emits : shapesOf(emits, scope);
        const all = typeof shapes === 'string' ? [] : Object.values(shapes).flat();
        const value = publishes && named.values![publishes](scope, all);
        return new Emission(logic, state, shapes, value, ready && named.conditions![ready](scope, all, value));
      },
      step: (from, facts, scope) => machine.emit(machine.advance(from, facts), scope),
    };
    return machine;
  }

  return { createMachine };
}

/** Without `emitted`, the state and the shapes stay as they were. A `Ready` in `conditions` overrides the state's. */
export type MachineStep<T> =
  'gone' | (Omit<Outcome<T>, 'state' | 'shapes'> & { emitted?: Emission; state?: never; shapes?: never });

export interface MachineStage<T> extends Omit<Stage<T>, 'machine' | 'reconcile'> {
  machine: Pick<Machine, 'logic'>;
  reconcile(key: string, context: Context<T>): MachineStep<T> | Promise<MachineStep<T>>;
}

declare const enforced: unique symbol;

/** Only `machineStage` gives a stage a machine. */
export type StageMachine = AnyStateMachine & { [enforced]: true };

/** A stage whose state and shapes come from its machine, and from nowhere else. */
export function machineStage<T>({ machine: { logic }, reconcile, ...rest }: MachineStage<T>): Stage<T> {
  const finish = (step: MachineStep<T>): Step<T> => {
    if (step === 'gone') return step;
    const { emitted, ...outcome } = step;
    if (outcome.shapes || outcome.state || (emitted && !Emission.isFrom(emitted, logic)))
      throw new Error(`the ${rest.writes.name} stage gave shapes or a state that its machine did not emit`);
    if (!emitted) return outcome;
    const { state, shapes, value, ready } = emitted;
    if (shapes === 'gone') return 'gone';
    if (value && outcome.value) throw new Error(`the ${rest.writes.name} stage gave a value beside that of ${state}`);
    const { conditions } = outcome;
    return {
      ...outcome,
      state,
      shapes: shapes === 'unchanged' ? undefined : (shapes as ShapesByNode),
      value: (value as T | undefined) ?? outcome.value,
      conditions: ready && !readyOf(conditions) ? [ready, ...(conditions ?? [])] : conditions,
    };
  };
  return {
    ...rest,
    machine: logic as StageMachine,
    reconcile(key, context) {
      const step = reconcile(key, context);
      return step instanceof Promise ? step.then(finish) : finish(step);
    },
  };
}

type AnyDefinition = Definition<string, string, Omit<StateOutput, 'tags'>>;

function logicOf({ id, initial, states }: AnyDefinition, guards: Record<string, (facts: never) => boolean>) {
  const onEvent = Object.entries(guards).map(
    ([name, guard]) => [name, ({ event }: { event: unknown }) => guard(event as never)] as const,
  );
  const nodes = Object.entries(states).map(([name, { on = {}, ...meta }]) => {
    const observed = Object.entries(on).map(([guard, target]) => ({ guard, target }));
    return [name, { meta, on: { observed } }] as const;
  });
  return setup({ guards: Object.fromEntries(onEvent) }).createMachine({
    id,
    initial,
    states: Object.fromEntries(nodes),
  });
}

/** What the types say, for a caller that has none. */
function check({ id, states }: AnyDefinition, named: Partial<Record<Table, object>>): void {
  for (const [state, { emits, publishes, ready, entry, on = {} }] of Object.entries(states)) {
    if (!Array.isArray(emits) && emits !== 'unchanged' && emits !== 'gone')
      throw new Error(`the state ${state} of the ${id} machine does not say what it emits`);
    const used: Record<Table, readonly (string | undefined)[]> = {
      guards: Object.keys(on),
      emitters: Array.isArray(emits) ? emits : [],
      values: [publishes],
      conditions: [ready],
      actions: [entry],
    };
    for (const table of Object.keys(used) as Table[]) {
      const unknown = used[table].find((name) => name && !Object.hasOwn(named[table] ?? {}, name));
      if (unknown)
        throw new Error(`the state ${state} of the ${id} machine names ${unknown}, which is not in ${table}`);
    }
  }
}

type Table = 'guards' | 'emitters' | 'values' | 'conditions' | 'actions';
