import { Failure } from '../../../resources/failure.ts';
import { formatProblem } from '../../../resources/parse/problem.ts';
import { isMapping } from '../../../resources/parse/values.ts';
import type { Position } from '../../../resources/records/resource.ts';

/** A `${VARIABLE}` with what it came to. */
export interface Substitution {
  name: string;
  value: string;
  /** Its default, as written beside it. */
  fallback?: string;
}

export type Piece = string | Substitution;

/** What all fields of one file have in common. */
export interface Origin {
  /** Where its relative paths start. */
  folder: string;
  placeOf(path: (string | number)[]): Position | undefined;
  expand(text: string, field: Field): Piece[];
}

/** A value of a Compose project. It knows where it was written and whether it was read, so none is lost unnoticed. */
export class Field {
  value: string | null | Field[];
  isMap: boolean;
  read = false;
  /** A variable in it has no value. */
  incomplete = false;
  /** How it is laid over the value of an earlier file. Default: they are merged. */
  tag?: 'reset' | 'override';
  /** The keys that were looked for in it. */
  readonly asked = new Set<string>();
  private expanded?: Piece[];

  constructor(
    readonly origin: Origin,
    readonly path: (string | number)[],
    value: unknown,
  ) {
    const child = (step: string | number, item: unknown): Field => new Field(origin, [...path, step], item);
    this.isMap = isMapping(value);
    if (isMapping(value)) this.value = Object.entries(value).flatMap(([k, v]) => (v === undefined ? [] : child(k, v)));
    else if (Array.isArray(value)) this.value = value.map((item, at) => child(at, item));
    else this.value = value === null || value === undefined ? null : String(value);
  }

  get key(): string | undefined {
    const last = this.path.at(-1);
    return typeof last === 'string' ? last : undefined;
  }

  get children(): Field[] {
    return Array.isArray(this.value) ? this.value : [];
  }

  /** As in `web.ports`. */
  get name(): string {
    const steps = this.path.filter((step) => typeof step === 'string');
    return (steps[0] === 'services' && steps.length > 1 ? steps.slice(1) : steps).join('.');
  }

  /** Undefined also for a key with nothing after it. */
  get(key: string): Field | undefined {
    if (!this.isMap && this.value !== null)
      throw this.mistake('is not a mapping', 'Write `key: value` lines below it.');
    this.asked.add(key);
    const found = this.children.find((child) => child.key === key);
    if (found) found.read = true;
    return found?.value === null ? undefined : found;
  }

  /** A single value counts as a list of one. */
  items(): Field[] {
    if (typeof this.value === 'string') return [this];
    for (const child of this.children) child.read = true;
    return this.children;
  }

  /** Of a mapping, or of a list of bare names. */
  named(): [string, Field][] {
    const bare = (item: Field): boolean => item === this || item.key === undefined;
    return this.items().map((item) => (bare(item) ? [item.text(), item.with(null)] : [item.key!, item]));
  }

  /** Of a mapping, or of a list of NAME=VALUE. A name without a value has no pieces. */
  pairs(separator = /=/): { name: string; pieces?: Piece[]; field: Field }[] {
    return this.items().map((field) => {
      if (field !== this && field.key !== undefined)
        return { name: field.key, pieces: field.value === null ? undefined : field.pieces(), field };
      const [first, ...rest] = field.pieces();
      const [head, tail] = typeof first === 'string' && separator.test(first) ? [first, rest] : [field.text(), []];
      const at = head.search(separator);
      return at < 0 ? { name: head, field } : { name: head.slice(0, at), pieces: [head.slice(at + 1), ...tail], field };
    });
  }

  pieces(): Piece[] {
    if (Array.isArray(this.value))
      throw this.mistake('is not a single value', 'If it is text with ": " or brackets in it, put it in quotes.');
    return (this.expanded ??= this.origin.expand(this.value ?? '', this));
  }

  text(): string {
    return textOf(this.pieces());
  }

  flag(): boolean {
    if (/^(true|yes|on|y)$/i.test(this.text())) return true;
    if (/^(false|no|off|n|)$/i.test(this.text())) return false;
    throw this.mistake('is not true or false', 'Write one of them.');
  }

  /** Counts all below it as read, because it has been reported as a whole. */
  dismiss(): this {
    this.read = true;
    for (const child of this.children) child.dismiss();
    return this;
  }

  /** Another value, written in the same place. */
  with(value: unknown): Field {
    return new Field(this.origin, this.path, value);
  }

  mistake(cause: string, fix: string): Failure {
    const [at, message] = [this.origin.placeOf(this.path), `${this.name || 'this file'} ${cause}`];
    return new Failure(at ? formatProblem({ ...at, message }) : message, fix, 1);
  }
}

export function textOf(pieces: Piece[]): string {
  return pieces.map((piece) => (typeof piece === 'string' ? piece : piece.value)).join('');
}
