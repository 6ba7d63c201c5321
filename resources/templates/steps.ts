/** Runs Liquid's nested generators, as its own `toValueSync` does, but a part at a time. */
export class Steps {
  /** Milliseconds that it has run for. */
  spent = 0;
  result: unknown;
  readonly #stack: Iterator<unknown>[];
  #failed = false;

  constructor(start: Iterator<unknown>) {
    this.#stack = [start];
  }

  /** Whether it has come to its end. What the template throws is thrown here. */
  advance(milliseconds: number, most = Infinity): boolean {
    const began = performance.now();
    try {
      for (let count = 1; this.#stack.length > 0; count++) {
        if (count > most || (count % 16 === 0 && performance.now() - began > milliseconds)) return false;
        this.#step(this.#stack.at(-1)!);
      }
    } finally {
      this.spent += performance.now() - began;
    }
    if (this.#failed) throw this.result;
    return true;
  }

  #step(top: Iterator<unknown>): void {
    try {
      const { done, value } = this.#failed ? top.throw!(this.result) : top.next(this.result);
      if (done) this.#stack.pop();
      if (isIterator(value)) this.#stack.push(value);
      [this.result, this.#failed] = [isIterator(value) ? undefined : value, false];
    } catch (error) {
      this.#stack.pop();
      [this.result, this.#failed] = [error, true];
    }
  }
}

function isIterator(value: unknown): value is Iterator<unknown> {
  const { next, throw: raise } = (value ?? {}) as Partial<Iterator<unknown>>;
  return typeof value === 'object' && typeof next === 'function' && typeof raise === 'function';
}
