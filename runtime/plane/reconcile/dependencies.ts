/** Something that read facts, and must run again when one of them changes. */
export interface Reader {
  /** In pairs: the readers that it is among, and under which name. Flat, since a large mesh has a million. */
  facts: (Readers | string)[];
  invalidate(): void;
}

/** Who read which of one family of facts. Most facts have one reader, which is kept without a set around it. */
export class Readers {
  readonly #byName = new Map<string, Reader | Set<Reader>>();

  get empty(): boolean {
    return this.#byName.size === 0;
  }

  names(): Iterable<string> {
    return this.#byName.keys();
  }

  isRead(name: string): boolean {
    return this.#byName.has(name);
  }

  /** Without a reader, nothing is remembered. */
  add(reader: Reader | undefined, name = ''): void {
    const known = this.#byName.get(name);
    if (!reader || known === reader || (known instanceof Set && known.has(reader))) return;
    if (known instanceof Set) known.add(reader);
    else this.#byName.set(name, known ? new Set([known, reader]) : reader);
    reader.facts.push(this, name);
  }

  remove(reader: Reader, name: string): void {
    const known = this.#byName.get(name);
    if (known instanceof Set) known.delete(reader);
    if (known === reader || (known instanceof Set && known.size === 0)) this.#byName.delete(name);
  }

  changed(name = ''): void {
    const known = this.#byName.get(name);
    if (known instanceof Set) known.forEach((reader) => reader.invalidate());
    else known?.invalidate();
  }
}

/** Takes a reader off all that it has read. */
export function forget(reader: Reader): void {
  const { facts } = reader;
  for (let at = 0; at < facts.length; at += 2) (facts[at] as Readers).remove(reader, facts[at + 1] as string);
  reader.facts = [];
}
