import { readFileSync } from 'node:fs';

/** Pings that may go unanswered. They are counted and not timed, so a clock jump or a suspended machine kills nobody. */
export const MISSED_PINGS = 4;
/** A process that uses the processor may be reading a large state, and gets this many times as long. */
const BUSY_FACTOR = 8;

/** Tells a hung process from a busy one. */
export class Pulse {
  readonly #pid: number;
  #missed = 0;
  #still = 0;
  #used: string | undefined;

  constructor(pid: number) {
    this.#pid = pid;
  }

  answered(): void {
    [this.#missed, this.#still] = [0, 0];
  }

  /** Called before each ping. */
  isHung(): boolean {
    if (this.#missed++ === 0) return false;
    const used = processorTime(this.#pid);
    this.#still = used === this.#used ? this.#still + 1 : 1;
    this.#used = used;
    return this.#still >= MISSED_PINGS || this.#missed > MISSED_PINGS * BUSY_FACTOR;
  }
}

function processorTime(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11, 13)
      .join(' ');
  } catch {
    return undefined;
  }
}
