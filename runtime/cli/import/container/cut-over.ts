// The assignment is suspended whenever the old container may run, so an end at any point leaves at most one of them up.
import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Failure, messageOf } from '../../../../resources/failure.ts';
import { type ImportJournal, importJournal } from '../../../plane/main.ts';
import { writeSynced } from '../../../platform/synced-file.ts';
import type { Location } from '../../../protocol/location.ts';
import { apiOf } from '../../api.ts';
import type { Files } from '../render.ts';
import { remove, write } from '../write.ts';
import { inspect, type Inspected } from './inspected.ts';
import { look, type Subject, untilReady } from './readiness.ts';

/** A container that is taken over, with what it takes to bring it back. */
export interface Old {
  id: string;
  name: string;
  restart: string;
  running: boolean;
}

/** Kept in the state folder from before the first change until after the last, for a run that has to finish another's. */
export type Journal = {
  format: 1;
  name: string;
  node: string;
  /** What is written to the store, and the two forms of its assignment. */
  units: string[];
  suspended: string;
  active: string;
  phase: 'preparing' | 'switching' | 'undoing';
} & ({ old: Old } | { project: string; /** In the order in which they start. */ containers: Old[] });

type Predecessor = { old: Old } | { project: string };

/** A container without a health check is ready after half a second, and many fail a little later. */
const PROBATION = 4000;
const UNDO_TIMEOUT = 120_000;
const START_TIMEOUT = 60_000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function unfinished(state: string, node: string, subject: Predecessor): Journal | undefined {
  return journalOf(state, node, subject).read();
}

/** The container or the project, as a message names it. */
export function titleOf(subject: Predecessor, article = 'the'): string {
  return 'old' in subject ? subject.old.name : `${article} project ${subject.project}`;
}

export function oldOf({ container: { Id, Name, State, HostConfig } }: Inspected): Old {
  const { Name: policy, MaximumRetryCount: retries } = HostConfig.RestartPolicy ?? {};
  const restart = (policy || 'no') + (policy === 'on-failure' && retries ? `:${retries}` : '');
  return { id: Id, name: Name.replace(/^\//, ''), restart, running: ['running', 'restarting'].includes(State.Status) };
}

export class CutOver {
  private readonly subject: Subject;
  private readonly assignment: string;
  private readonly saved: ImportJournal<Journal>;
  private readonly olds: Old[];

  constructor(
    private readonly location: Location,
    private readonly journal: Journal,
  ) {
    this.subject = { api: apiOf(location), name: journal.name, node: journal.node };
    this.assignment = join(location.store, `assignments/${journal.name}.yaml`);
    this.saved = journalOf(location.state, journal.node, journal);
    this.olds = 'old' in journal ? [journal.old] : journal.containers;
  }

  /** Without `files`, it finishes what an earlier run began. */
  async run(timeout: number, files?: Files): Promise<void> {
    const interruption = new AbortController();
    const interrupt = (): void => interruption.abort(new Failure('It was interrupted.'));
    for (const signal of SIGNALS) process.on(signal, interrupt);
    try {
      if (files) {
        await this.enter('preparing');
        write(this.location.store, files);
      } else if (this.journal.phase !== 'switching' || !existsSync(this.assignment)) {
        throw new Failure('An earlier run was cut short.');
      }
      await this.switchOver(timeout, interruption.signal);
      this.saved.remove();
    } catch (error) {
      const cause = messageOf(interruption.signal.aborted ? interruption.signal.reason : error);
      await this.undo(cause);
      const fix = 'To edit the files before they run, import with --out DIR.';
      const title = titleOf(this.journal, 'The');
      throw new Failure(`${title} was not taken over. It is as it was, and so is the store.\n${cause}`, fix, 1);
    } finally {
      for (const signal of SIGNALS) process.off(signal, interrupt);
    }
  }

  private async switchOver(timeout: number, signal: AbortSignal): Promise<void> {
    const { name, node, phase, active } = this.journal;
    if (phase === 'preparing') await untilReady(this.subject, timeout, signal);
    await this.enter('switching');
    for (const old of this.olds.toReversed()) {
      say(`Stopping ${old.name}.`);
      await this.subject.api.call('POST /v1/nodes/{node}/containers/{container}/retire', { node, container: old.id });
      signal.throwIfAborted();
    }
    say(`Starting assignment/${name}.`);
    await this.rewrite(active);
    await untilReady(this.subject, timeout, signal);
    await pause(PROBATION, undefined, { signal });
    await untilReady(this.subject, timeout, signal);
  }

  private async undo(cause: string): Promise<void> {
    const { journal } = this;
    const { node, units, phase, suspended } = journal;
    if (phase !== 'preparing') {
      say(`Bringing ${titleOf(journal)} back.`);
      await this.enter('undoing');
      if (existsSync(this.assignment)) await this.rewrite(suspended);
      // One that cannot come back does not keep the others down.
      const errors: string[] = [];
      const deadline = performance.now() + UNDO_TIMEOUT;
      for (const old of this.olds) {
        await this.reinstate(old, deadline).catch((error: unknown) => {
          errors.push(`${old.name} could not be brought back yet, and may be stopped: ${messageOf(error)}`);
        });
        if (old.running && old !== this.olds.at(-1) && errors.length === 0) await this.untilStarted(old);
      }
      const command = 'old' in journal ? `\`mesh import container ${node}/${journal.old.name}\`` : 'this command';
      if (errors.length > 0) throw new Failure([cause, ...errors].join('\n'), `Run ${command} again to finish that.`);
    }
    remove(this.location.store, units);
    this.saved.remove();
  }

  /** Those that follow may need it, as at a `compose up`. They are started in the end, whatever it does. */
  private async untilStarted({ id }: Old): Promise<void> {
    const { api, node } = this.subject;
    for (const deadline = performance.now() + START_TIMEOUT; performance.now() < deadline; await pause(500)) {
      const seen = await inspect(api, node, id).catch(() => undefined);
      if (seen?.container.State.Health?.Status !== 'starting') return;
    }
  }

  private async reinstate(old: Old, deadline: number): Promise<void> {
    const { api, name, node } = this.subject;
    for (; ; await pause(500)) {
      try {
        const trouble = existsSync(this.assignment) ? await look(this.subject) : undefined;
        // A refusal is a verdict on the suspended assignment too. Anything else may mean that it was not read yet.
        if (trouble && !trouble.blocked) throw new Failure(trouble.text);
        const { id: container, restart, running } = old;
        const request = { node, container, successor: name, restart, running };
        return void (await api.call('POST /v1/nodes/{node}/containers/{container}/reinstate', request));
      } catch (error) {
        if (performance.now() > deadline) throw error;
      }
    }
  }

  private async rewrite(text: string): Promise<void> {
    if (readFileSync(this.assignment, 'utf8') === text) return;
    const { mode } = statSync(this.assignment);
    await writeSynced(this.assignment, text);
    chmodSync(this.assignment, mode);
  }

  private enter(phase: Journal['phase']): Promise<void> {
    return this.saved.write(Object.assign(this.journal, { phase }));
  }
}

function journalOf(state: string, node: string, subject: Predecessor): ImportJournal<Journal> {
  const stem = 'old' in subject ? `${node}.${subject.old.name}` : `${node}@${subject.project}`;
  return importJournal(state, stem);
}

function say(line: string): void {
  process.stderr.write(`${line}\n`);
}
