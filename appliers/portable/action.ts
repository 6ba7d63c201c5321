import { setMaxListeners } from 'node:events';
import { Failure, messageOf } from '../../resources/failure.ts';
import type { ShapeFacts } from '../../resources/shapes/report.ts';
import type { ActionShape, Declared } from '../../resources/shapes/shape.ts';
import { plainText } from '../../resources/shapes/text.ts';
import type { Applier, Item, Machine, Result } from '../applier.ts';
import { ProbeActions } from '../probes/actions.ts';
import { factsOf, failure, notStarted } from './action-result.ts';
import { type Containers, perform, type PerformOptions } from './perform.ts';
import { Alarms, nextRun } from './schedule.ts';
import { birthOf, endGroup, type Outcome } from './spawn.ts';

interface Memory {
  /** The key that it last succeeded for. */
  done?: string;
  last?: ShapeFacts;
  /** When its schedule next makes it due. */
  next?: { schedule: string; at: number };
  /** A run that a host which was killed may have left behind. */
  running?: { pid: number; birth?: string };
}

type ActionItem = Item<ActionShape, Memory>;

export class ActionApplier implements Applier<ActionShape, Memory> {
  readonly concurrency = 64;
  readonly batch = 1;
  readonly #machine: Machine;
  readonly #containers: Containers;
  readonly #alarms = new Alarms();
  /** Those that have had their turn, and so can be called. */
  readonly #items = new Map<string, ActionItem>();
  readonly #runs = new Map<string, { stop: AbortController; done: Promise<Outcome> }>();
  readonly #periods = new Map<string, { digest: string; due: number; failures: number; result: Result }>();
  readonly #probes = new ProbeActions((id) => this.#suspect(id));
  readonly #stopping = new AbortController();
  #suspect: (id: string) => void = () => undefined;

  constructor(machine: Machine, containers: Containers) {
    [this.#machine, this.#containers] = [machine, containers];
    setMaxListeners(0, this.#stopping.signal);
  }

  async survey(items: ActionItem[]): Promise<string[]> {
    const isDue = ({ shape: { id, when, digest }, memory }: ActionItem): boolean => {
      if ('once' in when) return memory?.done !== (when.key ?? digest);
      if ('schedule' in when) return !this.#alarms.has(id) || (memory?.next?.at ?? 0) <= Date.now();
      return !this.#items.has(id) || ('check' in when && when.every === undefined);
    };
    return items.filter(isDue).map(({ shape }) => shape.id);
  }

  ensure(items: ActionItem[]): Promise<Result[]> {
    return Promise.all(items.map((item) => this.#ensure(item, false)));
  }

  signal(item: ActionItem): Promise<Result> {
    return this.#ensure(item, true);
  }

  remove(items: ActionItem[]): Promise<Result[]> {
    return Promise.all(items.map((item) => this.#remove(item)));
  }

  forget(id: string): void {
    this.#alarms.clear(id);
    this.#items.delete(id);
    this.#periods.delete(id);
    this.#probes.forget(id);
  }

  watch(suspect: (id?: string) => void): () => void {
    this.#suspect = suspect;
    return () => {
      this.#alarms.clearAll();
      this.#probes.stop();
      this.#stopping.abort();
    };
  }

  /** Runs an action now, for a caller. Only a `called` one may run twice at once. */
  async call(shape: Declared<ActionShape>, args: string[], options: PerformOptions): Promise<Outcome> {
    const command = [...shape.command, ...args];
    if ('called' in shape.when) return this.#perform(shape, command, { ...options, input: inputOf(shape) });
    const item = this.#items.get(shape.id);
    if (item?.shape.digest !== shape.digest)
      throw new Failure(`${shape.id} is not in place yet.`, '`mesh describe` says what it waits for.', 1);
    if (this.#runs.has(shape.id))
      throw new Failure(`${shape.id} is running now, and runs never overlap.`, 'Try again when it has finished.', 1);
    this.#periods.delete(shape.id);
    return this.#run(item, command, options).finally(() => this.#suspect(shape.id));
  }

  async #ensure(item: ActionItem, again: boolean): Promise<Result> {
    const { id, when, digest } = item.shape;
    this.#items.set(id, item);
    if ('probe' in when) return this.#probes.ensure(item.shape, when.probe);
    if ('schedule' in when) return this.#scheduled(item, when.schedule, again);
    this.#alarms.clear(id);
    await this.#runs.get(id)?.done.catch(() => undefined);
    if ('called' in when) return { state: 'ready', started: true };
    if ('check' in when)
      return { ...(await this.#checked(item, when.check, again)), ...(when.every ? { checkIn: when.every } : {}) };
    if ('every' in when) return this.#periodic(item, when.every, again);
    const done = when.key ?? digest;
    if (item.memory?.done === done && !again) return { state: 'ready', facts: item.memory.last };
    item.progress('Running', 'it is running');
    await item.changing();
    const outcome = await this.#run(item, item.shape.command, { progress: item.progress }, { done });
    return outcome.exitCode === 0
      ? { state: 'ready', started: true, facts: item.memory?.last }
      : failure(item.shape, outcome, item.memory?.last);
  }

  async #checked(item: ActionItem, check: string[], again: boolean): Promise<Result> {
    const { shape } = item;
    let checked = again ? undefined : await this.#perform(shape, check, {});
    const started = checked?.exitCode !== 0;
    if (checked?.timedOut) return { state: 'unknown', reason: 'TimedOut', message: 'its check timed out' };
    if (started) {
      item.progress('Running', 'it is running');
      await item.changing();
      const outcome = await this.#run(item, shape.command, { progress: item.progress });
      if (outcome.exitCode !== 0) return failure(shape, outcome, factsOf(shape, outcome));
      checked = await this.#perform(shape, check, {});
    }
    const facts = factsOf(shape, checked!);
    if (checked!.exitCode === 0)
      return { state: 'ready', started, facts: { output: facts.output ?? item.memory?.last?.output } };
    const message = ['its command succeeded, and its check still fails', ...(facts.logs?.slice(-1) ?? [])].join(': ');
    return { state: 'failed', started, reason: 'CheckFails', message, facts };
  }

  async #periodic(item: ActionItem, every: number, again: boolean): Promise<Result> {
    const { shape } = item;
    const last = this.#periods.get(shape.id);
    const left = last?.digest === shape.digest && !again ? last.due - performance.now() : 0;
    if (last?.failures === 0 && left > 10) return { ...last.result, started: false, checkIn: left };
    if (shape.undo && !item.memory) await item.remember({});
    const outcome = await this.#perform(shape, shape.command, { input: inputOf(shape) });
    const failures = outcome.exitCode === 0 ? 0 : (last?.failures ?? 0) + 1;
    const facts = factsOf(shape, outcome);
    // The count stops, so that a failure that lasts is not news at every run.
    const result: Result =
      failures === 0
        ? { state: 'ready', started: true, facts }
        : failure(shape, outcome, { ...facts, failures: Math.min(failures, 10) });
    this.#periods.set(shape.id, { digest: shape.digest, due: performance.now() + every, failures, result });
    return { ...result, checkIn: every };
  }

  /** The run goes on outside the queue, so that a long job holds up no change to it. */
  async #scheduled(item: ActionItem, schedule: string, again: boolean): Promise<Result> {
    const { id, command } = item.shape;
    const plan = async (): Promise<void> => {
      const next = { schedule, at: await nextRun(schedule, Date.now()) };
      await item.remember({ ...item.memory, next });
    };
    // A time beyond the next one was worked out by a clock that has since been put back.
    const planned = item.memory?.next;
    if (planned?.schedule !== schedule || planned.at > (await nextRun(schedule, Date.now()))) await plan();
    await this.#alarms.set(id, schedule, () => this.#suspect(id));
    const left = item.memory!.next!.at - Date.now();
    if ((left <= 0 || again) && !this.#runs.has(id)) {
      await item.changing();
      const note = (error: unknown): void =>
        this.#machine.log('warn', 'a scheduled action could not be run', { id, cause: messageOf(error) });
      void this.#run(item, command, {}, {}, plan)
        .catch(note)
        .finally(() => this.#suspect(id));
    }
    return { state: 'ready', started: again, facts: item.memory?.last, checkIn: left > 0 ? left + 1000 : undefined };
  }

  async #remove(item: ActionItem): Promise<Result> {
    const { shape } = item;
    this.forget(shape.id);
    const run = this.#runs.get(shape.id);
    run?.stop.abort();
    await run?.done.catch(() => undefined);
    // What it did in a container went with that container.
    if (!shape.undo || (shape.in && 'role' in shape.in && !this.#containers.isDeclared(shape.in.role)))
      return { state: 'removed' };
    await item.changing();
    const outcome = await this.#perform(shape, shape.undo, { input: inputOf(shape) });
    return outcome.exitCode === 0
      ? { state: 'removed' }
      : { ...failure(shape, outcome, factsOf(shape, outcome)), reason: 'UndoFailed' };
  }

  /** One run of its command, on record. `success` is remembered with it where it succeeds. */
  #run(
    item: ActionItem,
    command: string[],
    options: PerformOptions,
    success: Memory = {},
    then?: () => Promise<void>,
  ): Promise<Outcome> {
    const { shape } = item;
    const stop = new AbortController();
    const started = (pid: number): void =>
      void item.remember({ ...item.memory, running: { pid, birth: birthOf(pid) } }).catch(() => undefined);
    const work = async (): Promise<Outcome> => {
      const left = item.memory?.running;
      if (left?.birth !== undefined && birthOf(left.pid) === left.birth) await endGroup(left.pid);
      const startedAt = Date.now();
      const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
      const outcome = await this.#perform(shape, command, { ...options, input: inputOf(shape), signal, started }).catch(
        notStarted(options),
      );
      const last = {
        ...factsOf(shape, outcome),
        lastRun: { startedAt, finishedAt: Date.now(), exitCode: outcome.exitCode },
      };
      if (this.#stopping.signal.aborted) return outcome;
      await Promise.all([
        item.remember({ ...item.memory, running: undefined, last, ...(outcome.exitCode === 0 && success) }),
        then?.(),
      ]);
      return outcome;
    };
    const done = work().finally(() => this.#runs.delete(shape.id));
    this.#runs.set(shape.id, { stop, done });
    return done;
  }

  async #perform(shape: ActionShape, command: string[], options: PerformOptions): Promise<Outcome> {
    const stop = new AbortController();
    const reasons = [this.#stopping.signal, ...(options.signal ? [options.signal] : [])];
    const abort = (): void => stop.abort();
    for (const reason of reasons) reason.addEventListener('abort', abort);
    if (reasons.some(({ aborted }) => aborted)) abort();
    try {
      return await perform(this.#machine, this.#containers, shape, command, { ...options, signal: stop.signal });
    } finally {
      for (const reason of reasons) reason.removeEventListener('abort', abort);
    }
  }
}

function inputOf({ stdin }: ActionShape): string | undefined {
  return stdin === undefined ? undefined : plainText(stdin);
}
