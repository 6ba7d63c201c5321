// Results that remember what they read. A change marks its readers, and nothing is worked out until it is asked for.
import { isDeepStrictEqual } from 'node:util';

/** Something that can be read. Most have one reader, and a set for each would be most of the cache's memory. */
export class Input {
  readers: Cell | Set<Cell> | undefined = undefined;

  /** Its readers must be worked out again, and theirs may have to. */
  changed(): void {
    this.eachReader((cell) => cell.mark('stale'));
  }

  eachReader(visit: (cell: Cell) => void): void {
    if (this.readers instanceof Set) this.readers.forEach(visit);
    else if (this.readers) visit(this.readers);
  }

  /** False if it was one already. */
  addReader(cell: Cell): boolean {
    if (this.readers instanceof Set) return this.readers.size < this.readers.add(cell).size;
    if (this.readers === cell) return false;
    this.readers = this.readers ? new Set([this.readers, cell]) : cell;
    return true;
  }

  removeReader(cell: Cell): void {
    const last = this.readers instanceof Set ? this.readers.delete(cell) && this.readers.size === 0 : true;
    if (last) this.readers = undefined;
  }
}

export class Cell extends Input {
  /** `suspect`: a cell that it read may have changed. */
  state: 'fresh' | 'suspect' | 'stale' = 'stale';
  value: unknown = undefined;
  inputs: Input[] = [];
  /** It has been asked for since the last sweep. */
  used = true;
  readonly key: string;
  readonly compute: (key: string) => unknown;

  constructor(key: string, compute: (key: string) => unknown) {
    super();
    this.key = key;
    this.compute = compute;
  }

  mark(state: 'suspect' | 'stale'): void {
    const was = this.state;
    if (was !== 'stale') this.state = state;
    if (was === 'fresh') this.eachReader((cell) => cell.mark('suspect'));
  }

  forgetInputs(): void {
    for (const input of this.inputs) input.removeReader(this);
    this.inputs = [];
  }
}

export class Cells {
  /** The cell that is being worked out. */
  current: Cell | undefined;
  /** How many have been worked out. */
  computed = 0;
  /** For cells that read the clock: from when until when they hold. */
  readonly #timed = new Map<Cell, [from: number, until: number]>();

  read(input: Input): void {
    if (this.current && input.addReader(this.current)) this.current.inputs.push(input);
  }

  valueOf(cell: Cell): unknown {
    cell.used = true;
    try {
      this.#refresh(cell);
    } finally {
      this.read(cell);
    }
    return cell.value;
  }

  holdsDuring(from: number, until: number): void {
    if (!this.current) return;
    const [earliest, latest] = this.#timed.get(this.current) ?? [-Infinity, Infinity];
    this.#timed.set(this.current, [Math.max(earliest, from), Math.min(latest, until)]);
  }

  /** Marks what the time has overtaken, whichever way the clock went. Gives how many, and when the next is due. */
  expire(now: number): { expired: number; next: number } {
    let [expired, next] = [0, Infinity];
    for (const [cell, [from, until]] of this.#timed) {
      if (now >= from && now < until) next = Math.min(next, until);
      else if (this.#timed.delete(cell) && ++expired) cell.mark('stale');
    }
    return { expired, next };
  }

  drop(cell: Cell): void {
    cell.forgetInputs();
    this.#timed.delete(cell);
  }

  #refresh(cell: Cell): void {
    for (let at = 0; cell.state === 'suspect' && at < cell.inputs.length; at++) {
      const input = cell.inputs[at];
      if (input instanceof Cell) this.#refresh(input);
    }
    if (cell.state === 'stale') this.#compute(cell);
    cell.state = 'fresh';
  }

  /** A result that comes out as it was disturbs nobody. */
  #compute(cell: Cell): void {
    const outer = this.current;
    this.drop(cell);
    this.current = cell;
    try {
      const value = cell.compute(cell.key);
      this.computed++;
      // An array that has been pushed to keeps spare room.
      cell.inputs = cell.inputs.slice();
      if (isDeepStrictEqual(value, cell.value)) return;
      cell.value = value;
      cell.changed();
    } finally {
      this.current = outer;
    }
  }
}
