/** Something that read facts, and must run again when one of them changes. */
export interface Reader {
  facts: string[];
  invalidate(): void;
}

/** Who read what. Most facts have one reader, which is kept without a set around it. */
export class Dependencies {
  readonly #readers = new Map<string, Reader | Set<Reader>>();

  add(reader: Reader, fact: string): void {
    const known = this.#readers.get(fact);
    if (known === reader || (known instanceof Set && known.has(reader))) return;
    if (known instanceof Set) known.add(reader);
    else this.#readers.set(fact, known ? new Set([known, reader]) : reader);
    reader.facts.push(fact);
  }

  forget(reader: Reader): void {
    for (const fact of reader.facts) {
      const known = this.#readers.get(fact);
      if (known instanceof Set) known.delete(reader);
      if (known === reader || (known instanceof Set && known.size === 0)) this.#readers.delete(fact);
    }
    reader.facts = [];
  }

  isRead(fact: string): boolean {
    return this.#readers.has(fact);
  }

  changed(fact: string, except?: Reader): void {
    const known = this.#readers.get(fact);
    for (const reader of known instanceof Set ? known : known ? [known] : []) if (reader !== except) reader.invalidate();
  }
}
