import { basename } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { codeOf, Failure, isFailure, messageOf } from '../../../resources/failure.ts';
import { isManifest, isResourceFile } from '../../../resources/parse/paths.ts';
import type { StoreStatus } from '../../../resources/records/resource.ts';
import type { Log } from '../../platform/log/entry.ts';
import type { Change, State } from '../state/state.ts';
import { Admission, type AdmissionOptions } from './admission.ts';
import { Burst } from './burst.ts';
import { lookAtGit } from './git.ts';
import { unreadableStore } from './load.ts';
import { report } from './report.ts';
import { Scanner } from './scanner.ts';
import { Watchers } from './watchers.ts';

/** How long the store must be quiet before an edit that takes something away is admitted. */
export const GRACE = 1000;
/** The quiet that is waited for after a save, and after a change to a folder, which is seldom the only one. */
const QUIET = { file: 2, folder: 50, most: 1000 };
/** The kernel drops events when too many queue up, and does not say which. */
const MOST_HINTS = 1000;
/** For this long after git has finished, events of its work may still be on their way. */
const AFTER_GIT = 2000;
const RESTLESS = {
  message: 'No edit is admitted yet, because files in the store keep changing.',
  fix: 'Let the copy or the script finish. All of it is then admitted as one edit.',
};

type Watching = Pick<Watchers, 'exhausted' | 'watch' | 'unwatch' | 'close'>;

export interface FollowerOptions extends AdmissionOptions {
  grace?: number;
  /** Where hints of changes come from. Default: the kernel. */
  watchers?(folder: string, hint: (path: string) => void): Watching;
}

/** Follows a store, and commits what changes in it to the state. */
export class Follower {
  /** Why edits cannot be saved, for as long as that lasts. */
  error: string | undefined;
  readonly #folder: string;
  readonly #state: State;
  readonly #log: Log;
  readonly #options: AdmissionOptions & { grace: number };
  readonly #watchers: Watching;
  readonly #burst: Burst;
  #scanner: Scanner;
  #admission: Admission;
  #scopes = new Set(['.']);
  #hints = { count: 0, first: 0, quietAt: 0 };
  #rescanAt = 0;
  /** Of an edit that has been read and is not over: when to look again. */
  #openUntil: number | undefined;
  #takesAway = false;
  #gitStamp = '';
  #stalledSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(folder: string, state: State, log: Log, options: FollowerOptions = {}) {
    this.#folder = folder;
    this.#state = state;
    this.#log = log;
    this.#options = { grace: GRACE, ...options };
    this.#admission = new Admission(state, this.#options);
    this.#burst = new Burst(folder, this.#options.grace);
    const hint = (path: string): void => this.#hint(path);
    this.#watchers = options.watchers?.(folder, hint) ?? new Watchers(folder, hint);
    this.#scanner = this.#newScanner();
  }

  get paused(): StoreStatus['paused'] {
    return this.#admission.status?.paused;
  }

  /** Resolves once every edit that was saved before the call is in the state, or the state says why it is not. */
  async sync(): Promise<void> {
    await this.#run(true);
    // From here, since reading a large store can itself take longer than this.
    const deadline = performance.now() + 10 * this.#options.grace;
    while (!this.#stopped && performance.now() < deadline) {
      const unannounced = this.#stalledSince !== undefined && !this.paused;
      if (!unannounced && (this.#stalledSince !== undefined || this.#openUntil === undefined)) return;
      await pause(Math.min(100, Math.max(10, (this.#openUntil ?? Infinity) - performance.now())));
      await this.#run(false);
    }
  }

  /** Resolves once the pass that is under way has ended. */
  async idle(): Promise<void> {
    await this.#last;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.idle();
    this.#watchers.close();
  }

  #hint(path: string): void {
    this.#burst.touched(path, performance.now());
    const crowded = ++this.#hints.count > MOST_HINTS;
    const scope = crowded ? '.' : this.#scanner.scopeOf(path);
    if (scope === undefined) return;
    this.#scopes.add(scope);
    if (this.#stalledSince !== undefined) return;
    const now = performance.now();
    const single = scope === path ? isResourceFile(path) || path.includes('.', 1) : isManifest(basename(path));
    this.#hints.first ||= now;
    this.#hints.quietAt = Math.max(this.#hints.quietAt, now + (single ? QUIET.file : QUIET.folder));
    this.#wakeAt(Math.min(this.#hints.quietAt, this.#hints.first + QUIET.most));
  }

  #wakeAt(at: number): void {
    clearTimeout(this.#timer);
    if (!this.#stopped)
      this.#timer = setTimeout(() => void this.#run(false).catch(() => undefined), Math.ceil(at - performance.now()));
  }

  /** One pass at a time. A failure is logged and tried again from the state, and also given to the caller. */
  #run(whole: boolean): Promise<void> {
    const done = this.#last.then(async () => {
      if (this.#stopped) return;
      const started = performance.now();
      try {
        await this.#pass(whole || started >= this.#rescanAt);
        this.error = undefined;
        const retry = this.paused ? Math.min(10_000, 250 + 10 * (performance.now() - started)) : 20;
        if (this.#stalledSince !== undefined) this.#wakeAt(performance.now() + retry);
        else if (this.#scopes.size === 0) this.#wakeAt(Math.min(this.#rescanAt, this.#openUntil ?? Infinity));
      } catch (error) {
        if (this.error === undefined) this.#log.error('edits cannot be saved to the state', { error });
        this.error = messageOf(error);
        this.#wakeAt(performance.now() + 2000);
        this.#scanner = this.#newScanner();
        this.#scopes.add('.');
        this.#admission = new Admission(this.#state, this.#options);
        const fix = 'Check that its disk has room. They are tried again every few seconds.';
        throw new Failure(`Edits cannot be saved to the state: ${this.error}.`, fix);
      }
    });
    this.#last = done.catch(() => undefined);
    return done;
  }

  async #pass(whole: boolean): Promise<void> {
    // Before anything is taken away, all is looked over: the rest of the edit may be in events that have yet to come.
    if (whole || (this.#takesAway && performance.now() >= (this.#openUntil ?? Infinity))) this.#scopes.add('.');
    const before = this.#admission.status;
    const obstacle = this.#scan();
    let changes: Change[] = [];
    if (!obstacle) {
      this.#stalledSince = undefined;
      changes = await this.#admitIfOver();
    } else {
      this.#stalledSince ??= performance.now();
      this.#scopes = new Set(['.']);
      // Most obstacles are over in a moment, and not worth a word.
      if (performance.now() - this.#stalledSince >= this.#options.grace)
        await this.#admission.pause(this.#folder, obstacle);
    }
    report(this.#log, changes, before, this.#admission.status);
  }

  /** Nothing of an edit is admitted before all of it, so that the holds are judged on the whole. */
  async #admitIfOver(): Promise<Change[]> {
    const now = performance.now();
    const doubts = [...this.#scanner.doubts.values()].map(({ until }) => until);
    this.#burst.changed(this.#scanner.takeNews(), now);
    this.#admission.stage(this.#scanner.takeChanges());
    this.#takesAway = doubts.length > 0 || this.#admission.takesAway;
    const endsAt = this.#burst.endsAt(this.#takesAway, now);
    if (endsAt <= now && (doubts.length === 0 || this.#burst.drags(now))) {
      this.#burst.end();
      this.#openUntil = doubts.length > 0 ? doubts.reduce((a, b) => Math.min(a, b)) : undefined;
      return this.#admission.commit(this.#folder);
    }
    this.#openUntil = doubts.reduce((a, b) => Math.min(a, b), endsAt > now ? endsAt : Infinity);
    if (this.#burst.drags(now)) await this.#admission.pause(this.#folder, RESTLESS);
    return [];
  }

  /** Reads what may have changed. Gives the reason if what it read cannot be believed. */
  #scan(): StoreStatus['paused'] {
    const started = performance.now();
    const due = [...this.#scanner.doubts].filter(([, { until }]) => until <= started).map(([path]) => path);
    let scopes = this.#scopes.has('.') ? ['.'] : [...this.#scopes, ...due];
    this.#scopes = new Set();
    this.#hints = { count: 0, first: 0, quietAt: 0 };
    try {
      const before = lookAtGit(this.#folder, this.#scanner.checkouts);
      if (before.busy) return before.busy;
      if (before.stamp !== this.#gitStamp && Date.now() - before.endedAt < AFTER_GIT) scopes = ['.'];
      this.#gitStamp = before.stamp;
      for (const path of scopes) this.#scanner.scan(this.#scanner.scopeOf(path));
      const after = lookAtGit(this.#folder, this.#scanner.checkouts);
      if (after.busy) return after.busy;
      if (after.stamp !== before.stamp)
        return { message: 'No edit is admitted, because git keeps changing the store.', fix: 'Let it finish.' };
    } catch (error) {
      if (!codeOf(error) && !isFailure(error)) throw error;
      const { message, fix = '' } = isFailure(error) ? error : unreadableStore(this.#folder, error);
      return { message: `${message} All that it held is kept.`, fix };
    }
    if (scopes[0] === '.') {
      // Looking costs a fifth of a percent of a core, unless it is the only way to see an edit.
      const rest = Math.min(60_000, Math.max(10_000, 500 * (performance.now() - started)));
      this.#rescanAt = performance.now() + (this.#watchers.exhausted ? rest / 10 : rest);
      this.#admission.expire(Date.now());
    }
    if (!this.#scanner.empty || !this.#admission.holdsAny) return undefined;
    return {
      message: `The store ${this.#folder} has no resource file left. All that it held is kept.`,
      fix: 'Put the files back, or mount their disk. To remove everything, leave one file, such as mesh.yaml.',
    };
  }

  #newScanner(): Scanner {
    return new Scanner(this.#folder, {
      grace: this.#options.grace,
      watch: (path, stats) => this.#watchers.watch(path, stats),
      unwatch: (path) => this.#watchers.unwatch(path),
    });
  }
}
