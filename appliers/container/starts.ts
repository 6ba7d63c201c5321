import { availableParallelism } from 'node:os';
import { turns } from '../turns.ts';

/** Starting is bound by the processor, so more at once only makes each slower. */
const AT_ONCE = Math.min(2 * availableParallelism(), 8);
/** A read-back gives way to this many starts or more, and for no longer than this. */
const RUSH = { starts: 2, maxWait: 1500 };

/** The containers that are being started. */
export class Starts {
  private readonly inTurn = turns(AT_ONCE);
  private count = 0;
  private next?: { lull: Promise<void>; begin(): void };

  async add<T>(start: () => Promise<T>): Promise<T> {
    this.count++;
    try {
      return await this.inTurn(start);
    } finally {
      if (--this.count === 0) this.next?.begin();
    }
  }

  /** Looks that wait for this share one call to the runtime and one report, and leave the processor to the starts. */
  lull(): Promise<void> | undefined {
    if (this.next || this.count < RUSH.starts) return this.next?.lull;
    let resolve: () => void;
    const lull = new Promise<void>((it) => (resolve = it));
    const begin = () => {
      clearTimeout(timer);
      this.next = undefined;
      resolve();
    };
    const timer = setTimeout(begin, RUSH.maxWait);
    this.next = { lull, begin };
    return lull;
  }
}
