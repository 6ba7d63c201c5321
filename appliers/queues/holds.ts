import type { Declared } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Result } from '../applier.ts';
import { failed } from './attempt.ts';

/** The tag of a file that yields to the machine's own. */
export function tagOf(shape: Declared | undefined): string | undefined {
  return shape?.type === 'file' ? shape.yields : undefined;
}

/** Holds all the files of a tag while any of them would replace one that is not ours. */
export class Holds {
  readonly #looking = new Map<string, Promise<Map<string, Result>>>();

  /** By id, the result of each that is held. Files that are due together share one look. */
  of(applier: Applier, tagged: Item[]): Promise<Map<string, Result>> {
    const key = tagged.map(({ shape }) => shape.digest).join();
    if (!this.#looking.has(key))
      this.#looking.set(
        key,
        look(applier, tagged).finally(() => this.#looking.delete(key)),
      );
    return this.#looking.get(key)!;
  }
}

async function look(applier: Applier, tagged: Item[]): Promise<Map<string, Result>> {
  const forAll = (result: (id: string) => Result) => new Map(tagged.map(({ shape: { id } }) => [id, result(id)]));
  const diffs = new Map<string, string>();
  try {
    for (const item of tagged) {
      const diff = await applier.conflict?.(item);
      if (diff !== undefined) diffs.set(item.shape.id, diff);
    }
  } catch (error) {
    return forAll(() => ({ ...failed(error), state: 'unknown' }));
  }
  if (diffs.size === 0) return new Map();
  const paths = tagged.flatMap(({ shape }) => (diffs.has(shape.id) && shape.type === 'file' ? [shape.path] : []));
  const message = `it would replace the machine's own ${paths.join(', ')}`;
  return forAll((id) => ({ state: 'held', reason: 'WouldReplace', message, facts: { diff: diffs.get(id) } }));
}
