import type { ChildProcess } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { createActor, toPromise } from 'xstate';
import { Failure } from '../../../resources/failure.ts';
import type { FromChild, Orders, Stats, ToChild } from '../../protocol/supervision.ts';
import type { Entry, Log } from '../../platform/log/entry.ts';
import { processMachine } from './machine.ts';
import { Pulse } from './pulse.ts';
import type { ProcessStatus } from '../../protocol/process-status.ts';

const STATS_TIMEOUT = 250;

export interface ChildOptions {
  command: string[];
  orders: Orders;
  log: Log;
  /** Writes the child's own entries. */
  write: (entry: Entry) => void;
}

/** One supervised process, through all its restarts. */
export class Child {
  /** When it has first said that it is ready. */
  readonly ready: Promise<unknown>;
  /** When it will not be started again: with the reason, unless it was told to stop. */
  readonly ended: Promise<Failure | undefined>;
  readonly #options: ChildOptions;
  readonly #log: Log;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #actor = createActor(
    processMachine.provide({
      actions: {
        spawn: () => this.#spawn(),
        terminate: () => this.#signal('SIGTERM', 'SIGCONT'),
        kill: () => this.#signal('SIGKILL'),
      },
    }),
  );
  #current: { process: ChildProcess; pulse: Pulse; since: number; stats?: Stats } | undefined;
  #failure: (FromChild & { type: 'failed' }) | undefined;
  #lastExit: string | undefined;
  #hasRun = false;
  #suspensions = 0;

  constructor(options: ChildOptions) {
    this.#options = options;
    this.#log = options.log.child({ name: options.orders.name });
    this.ready = once(this.#events, 'ready');
    this.ended = toPromise(this.#actor.start()).then(() =>
      this.#actor.getSnapshot().matches('failed')
        ? new Failure(this.#failure?.message ?? '', this.#failure?.fix)
        : undefined,
    );
  }

  /** Fresh if it answers at once, and otherwise as of its last answer. */
  async stats(): Promise<Stats | undefined> {
    if (!this.#actor.getSnapshot().matches('running') || this.#suspensions > 0) return this.#current?.stats;
    this.#send({ type: 'ping' });
    await once(this.#events, 'pong', { signal: AbortSignal.timeout(STATS_TIMEOUT) }).catch(() => undefined);
    return this.#current?.stats;
  }

  status(): ProcessStatus {
    const { value: state, context } = this.#actor.getSnapshot();
    const { process, since, stats } = this.#current ?? {};
    const unsaved = stats?.error ?? Object.values(stats?.stages ?? {}).find((stage) => stage.error)?.error;
    const error = state === 'backoff' && this.#failure ? this.#lastExit : unsaved;
    const { name } = this.#options.orders;
    return {
      name,
      pid: process?.pid ?? null,
      state,
      restarts: context.restarts,
      since,
      lastExit: this.#lastExit,
      error,
    };
  }

  ping(): void {
    if (this.#suspensions > 0) return;
    if (!this.#current?.pulse.isHung()) return this.#send({ type: 'ping' });
    this.#log.warn('process does not answer');
    this.#actor.send({ type: 'hung' });
  }

  /** Suspends it where it is, and gives a way to let it go on. It is not asked for signs of life meanwhile. */
  suspend(): () => void {
    this.#suspensions++;
    this.#signal('SIGSTOP');
    return () => {
      if (--this.#suspensions === 0) this.#signal('SIGCONT');
    };
  }

  async stop(): Promise<void> {
    if (this.#actor.getSnapshot().status === 'active') this.#actor.send({ type: 'stop' });
    await this.ended;
  }

  #spawn(): void {
    const {
      command: [file = '', ...args],
      orders,
    } = this.#options;
    const options = { ipc: true, serialization: 'json', buffer: false, reject: false, stdin: 'ignore' } as const;
    const process = execa(file, args, { ...options, forceKillAfterDelay: false });
    this.#failure = undefined;
    this.#current = { process: process as ChildProcess, pulse: new Pulse(process.pid ?? 0), since: Date.now() };
    process.on('message', (message) => this.#receive(message as FromChild));
    for (const input of [process.stdout, process.stderr]) {
      createInterface({ input }).on('line', (line) => line && this.#log.warn('process printed', { line }));
    }
    this.#send({ type: 'run', orders });
    void process.then(({ exitCode, signal, code }) => this.#exited(signal ?? code ?? `exit ${exitCode}`));
  }

  #receive(message: FromChild): void {
    this.#current?.pulse.answered();
    if (message.type === 'log') this.#options.write(message.entry);
    if (message.type === 'pong' && this.#current) this.#current.stats = message.stats;
    if (message.type === 'pong') this.#events.emit('pong');
    if (message.type === 'failed') this.#failure ??= message;
    if (message.type !== 'ready' || !this.#current) return;
    this.#hasRun = true;
    this.#actor.send({ type: 'ready' });
    this.#events.emit('ready');
  }

  /** What stops a first start is the operator's to put right. Later, the others keep running while this one is retried. */
  #exited(how: string): void {
    const failure = this.#failure;
    const hopeless = failure !== undefined && (failure.hopeless || (failure.explained && !this.#hasRun));
    const state = this.#actor.getSnapshot().value;
    this.#current = undefined;
    this.#lastExit = failure?.message.split('\n')[0] ?? (state === 'hung' ? 'hung' : how);
    if (state !== 'stopping' && !hopeless)
      this.#log.error('process ended', { how, cause: failure?.message, fix: failure?.fix });
    this.#actor.send({ type: 'exited', hopeless });
  }

  #send(message: ToChild): void {
    if (this.#current?.process.connected) this.#current.process.send(message, () => undefined);
  }

  #signal(...signals: NodeJS.Signals[]): void {
    for (const signal of signals) this.#current?.process.kill(signal);
  }
}

/** Has the kernel kill a child when we die, even one too hung to see its channel close. It takes util-linux's setpriv. */
export async function tether(): Promise<string[]> {
  const options = ['--pdeathsig', 'KILL', '--'];
  const { failed } = await execa('setpriv', [...options, 'true'], { reject: false, stdio: 'ignore', timeout: 5000 });
  return failed ? [] : ['setpriv', ...options];
}
