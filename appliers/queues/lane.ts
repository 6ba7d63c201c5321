import fastq from 'fastq';
import type { Applier } from '../applier.ts';
import type { Target } from './target.ts';

/** One applier's queue. It holds targets, not operations, so that the newest operation is the one carried out. */
export class Lane {
  readonly #waiting: Target[] = [];
  readonly #turns: fastq.queueAsPromised<void>;

  /** `work` must not throw. */
  constructor({ concurrency, batch }: Applier, work: (targets: Target[]) => Promise<void>) {
    this.#turns = fastq.promise(async () => {
      // Lets the rest of what is due join the batch.
      await Promise.resolve();
      const targets = this.#waiting.splice(0, batch);
      if (targets.length > 0) await work(targets);
    }, concurrency);
  }

  add(target: Target): void {
    this.#waiting.push(target);
    void this.#turns.push();
  }

  stop(): void {
    this.#waiting.length = 0;
    this.#turns.kill();
  }
}
