import { instances } from '../../../../resources/records/instance.ts';
import type { Document, RecordType } from '../../../../resources/sdk/record.ts';
import { type Derivation, Records, type Source } from '../records.ts';
import type { Skim } from '../skim.ts';
import { Catalog, type Entry, type KeyList } from './catalog.ts';
import { Cell, Cells } from './cells.ts';

/** Keeps each derivation until something that it read changes. It keeps no record: tell it of each change. */
export class CachedRecords extends Records {
  readonly cells = new Cells();
  readonly #source: Source;
  readonly #catalogs = new Map<string, Catalog>();
  readonly #tables = new Map<Derivation<unknown>, { cells: Map<string, Cell>; compute: Cell['compute'] }>();
  /** What the outermost derivation under way has opened. */
  readonly #opened = new Map<Entry, Document | undefined>();

  constructor(source: Source) {
    super(source);
    this.#source = source;
  }

  catalog(type: RecordType): Catalog {
    let catalog = this.#catalogs.get(type.name);
    if (!catalog) this.#catalogs.set(type.name, (catalog = new Catalog(type, this.#source)));
    return catalog;
  }

  override document<T>(type: RecordType<T>, key: string): Document<T> | undefined {
    if (!this.cells.current) return this.#source.get(type, key);
    const catalog = this.catalog(type);
    const entry = catalog.entry(key);
    this.cells.read(entry);
    if (!this.#opened.has(entry)) this.#opened.set(entry, catalog.open(entry));
    return this.#opened.get(entry) as Document<T> | undefined;
  }

  override keys(type: RecordType): string[] {
    return this.#keysIn(this.catalog(type).all());
  }

  override instancesOf(assignment: string): string[] {
    return this.#keysIn(this.catalog(instances).group(`${assignment}.`));
  }

  override instancesOn(node: string): string[] {
    return this.#keysIn(this.catalog(instances).group(`.${node}`));
  }

  override derive<T>(derivation: Derivation<T>, key: string): T {
    let table = this.#tables.get(derivation);
    if (!table) this.#tables.set(derivation, (table = { cells: new Map(), compute: (each) => derivation(this, each) }));
    let cell = table.cells.get(key);
    if (!cell) table.cells.set(key, (cell = new Cell(key, table.compute)));
    try {
      return this.cells.valueOf(cell) as T;
    } finally {
      if (!this.cells.current && this.#opened.size > 0) this.#opened.clear();
    }
  }

  override isNowBetween(from: number, until: number): boolean {
    const now = Date.now();
    if (now < from) this.cells.holdsDuring(-Infinity, from);
    else if (now < until) this.cells.holdsDuring(from, until);
    else this.cells.holdsDuring(until, Infinity);
    return now >= from && now < until;
  }

  override *skims(type: RecordType): Iterable<Skim> {
    const catalog = this.catalog(type);
    catalog.list();
    for (const entry of catalog.entries.values()) {
      if (entry.unread) catalog.open(entry);
      if (entry.exists) yield entry;
    }
  }

  /** For one resource: its own records as they are on disk, and from the cache only what takes the whole mesh. */
  look(): Records {
    return new Look(this.#source, this);
  }

  /** Drops what nobody has asked for since the last sweep, and works out the rest again, a step at a time. */
  *audit(): Generator<void> {
    for (const catalog of this.#catalogs.values()) yield catalog.relist();
    for (const [derivation, { cells }] of this.#tables) {
      for (const [key, cell] of cells) {
        if (!cell.used && !cell.readers && cells.delete(key)) this.cells.drop(cell);
        else {
          cell.mark('stale');
          this.derive(derivation, key);
          cell.used = false;
        }
        yield;
      }
    }
    for (const catalog of this.#catalogs.values()) {
      catalog.sweep();
      for (const entry of catalog.entries.values()) if (entry.exists && !entry.readers) yield void catalog.open(entry);
    }
  }

  #keysIn(list: KeyList): string[] {
    this.cells.read(list);
    return list.keys!;
  }
}

class Look extends Records {
  readonly #cache: CachedRecords;

  constructor(source: Source, cache: CachedRecords) {
    super({ get: (type, key) => source.get(type, key), keys: (type) => cache.keys(type) });
    this.#cache = cache;
  }

  override instancesOf(assignment: string): string[] {
    return this.#cache.instancesOf(assignment);
  }

  override instancesOn(node: string): string[] {
    return this.#cache.instancesOn(node);
  }

  override shared<T>(derivation: Derivation<T>, key: string): T {
    return this.#cache.derive(derivation, key);
  }

  override skims(type: RecordType): Iterable<Skim> {
    return this.#cache.skims(type);
  }
}
