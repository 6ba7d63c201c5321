import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

const HIDDEN = '[redacted]';
/** Hiding shorter text would give it away, by where the gaps fall. */
const SHORTEST = 4;
const LONGEST_LINE = 65_536;

/** The secrets in a host's shapes, to keep them out of all that it says. */
export class Secrets {
  #known = new Set<string>();
  #longestFirst: string[] = [];

  /** Replaces what was known with every `{plain}` in `value`. */
  learn(value: unknown): void {
    this.#known = new Set();
    this.#find(value);
    this.#longestFirst = [...this.#known]
      .filter(({ length }) => length >= SHORTEST)
      .sort((a, b) => b.length - a.length);
  }

  /** A copy of any JSON value. */
  redact<T>(value: T): T {
    if (this.#longestFirst.length === 0) return value;
    if (typeof value === 'string') {
      return this.#longestFirst.reduce<string>((text, secret) => text.replaceAll(secret, HIDDEN), value) as T;
    }
    if (!value || typeof value !== 'object') return value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.redact(item)) as T;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.redact(item)])) as T;
  }

  /** A stream that hands on whole lines, redacted. Ending it does not end `target`. */
  filter(target: NodeJS.WritableStream): Writable {
    const decoder = new StringDecoder();
    let rest = '';
    const pass = (text: string, done: () => void): void =>
      void (text ? target.write(this.redact(text), () => done()) : done());
    return new Writable({
      write(bytes: Buffer, _encoding, done) {
        const text = rest + decoder.write(bytes);
        const end = text.length > LONGEST_LINE ? text.length : text.lastIndexOf('\n') + 1;
        rest = text.slice(end);
        pass(text.slice(0, end), done);
      },
      final: (done) => pass(rest + decoder.end(), done),
    });
  }

  #find(value: unknown): void {
    if (!value || typeof value !== 'object') return;
    if (!('plain' in value) || typeof value.plain !== 'string')
      return Object.values(value).forEach((item) => this.#find(item));
    const { plain } = value;
    // Output is cut into lines, and programs quote what they print. A short line, such as a brace, is nobody's secret.
    const lines = plain.split('\n').map((line) => line.trim());
    for (const form of [plain, plain.trim(), JSON.stringify(plain).slice(1, -1)]) this.#known.add(form);
    for (const line of lines) if (line.length >= 2 * SHORTEST) this.#known.add(line);
  }
}
