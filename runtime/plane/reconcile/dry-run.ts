import { equal } from '../../../resources/digest.ts';
import type { Profile } from '../../../resources/profile.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { type Presence, profiles, reports } from '../../../resources/records/link.ts';
import { documentOf } from '../../../resources/sdk/record.ts';
import { resources } from '../../../resources/records/resource.ts';
import type { Stage, Tools } from '../../../resources/sdk/stage.ts';
import type { Sealer } from '../keys/sealer.ts';
import type { Change, State } from '../state/state.ts';
import { loadStages } from './controllers.ts';
import { StageRunner } from './runner.ts';
import { createTools } from './tools.ts';
import { type Answer, fakeProfile, fakeReport } from './fake-host.ts';

/** Drains and other short waits are skipped. A certificate's renewal, far off, is not reached. */
const HORIZON = 2 * 60_000;
const MOST_ROUNDS = 100_000;

export interface DryRunOptions extends Partial<Pick<Tools, 'mesh' | 'listen'>> {
  now?: number;
  /** For a Node with no profile yet. Default: a machine that has everything. `undefined` leaves it unlinked. */
  profile?(node: string): Profile | undefined;
  answer?: Answer;
  failed?(stage: string, key: string, error: unknown): void;
  /** Called with each new declaration, so that what happens on the way is seen too. */
  declared?(node: string): void;
}

/** The production stages on state in memory, against hosts that confirm everything. */
export class DryRun {
  readonly state: State;
  readonly tools: Tools;
  now: number;
  runners: StageRunner[] = [];
  readonly #stages: Stage[];
  readonly #options: DryRunOptions;

  static async open(state: State, sealer: Sealer, options: DryRunOptions = {}): Promise<DryRun> {
    return new DryRun(state, sealer, options, await loadStages());
  }

  private constructor(state: State, sealer: Sealer, options: DryRunOptions, stages: Stage[]) {
    const { mesh = 'rehearsal', listen = 'https://127.0.0.1:7443' } = options;
    this.state = state;
    this.tools = createTools(state.content, sealer, { mesh, listen });
    this.now = options.now ?? Date.now();
    this.#stages = stages;
    this.#options = options;
    this.restart();
  }

  /** Every stage starts again from what it had saved. */
  restart(): void {
    this.runners.forEach((runner) => runner.stop());
    this.runners = this.#stages.map((stage) => {
      const failed = (key: string, error: unknown): void => this.#options.failed?.(stage.writes.name, key, error);
      return new StageRunner(stage, { state: this.state, tools: this.tools, now: () => this.now, failed });
    });
  }

  /** Runs until nothing changes, letting up to `horizon` milliseconds go by where a stage waits for a time. */
  async settle(horizon = HORIZON): Promise<void> {
    await this.#link();
    let until = this.now + horizon;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      this.now += 1;
      let moved = false;
      for (const runner of this.runners) moved = (await runner.pass()) || moved;
      if (moved) continue;
      if (await this.#confirm()) {
        until = this.now + horizon;
        continue;
      }
      const alarm = Math.min(...this.runners.map((runner) => runner.nextAlarm ?? Infinity));
      if (alarm > until) return;
      this.now = Math.max(this.now, alarm);
    }
    throw new Error('the controllers never settle');
  }

  async #link(): Promise<void> {
    const changes = this.state.list(resources.Node).flatMap(({ key, value }): Change[] => {
      if (value?.deleted !== undefined || this.state.get(profiles, key)) return [];
      const profile = (this.#options.profile ?? fakeProfile)(key);
      const presence: Presence | undefined = profile && {
        profile,
        connected: true,
        since: this.now,
        from: '192.0.2.1',
      };
      return presence ? [{ type: profiles, key, document: documentOf(profiles, key, presence) }] : [];
    });
    if (changes.length > 0) await this.state.put(profiles.journal, changes);
  }

  async #confirm(): Promise<boolean> {
    const changes = this.state.list(declarations).flatMap(({ key, value, holds }): Change[] => {
      if (!value || holds || !this.state.get(profiles, key)) return [];
      const before = this.state.get(reports, key)?.value;
      if (before?.serial !== value.declaration.serial) this.#options.declared?.(key);
      const report = fakeReport(value.declaration, before, this.#options.answer);
      return equal(before, report) ? [] : [{ type: reports, key, document: documentOf(reports, key, report) }];
    });
    if (changes.length > 0) await this.state.put(reports.journal, changes);
    return changes.length > 0;
  }
}
