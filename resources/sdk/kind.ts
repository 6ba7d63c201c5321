import type { ZodType } from 'zod';
import type { Kind } from '../kinds/index.ts';
import type { Resource, StoreStatus } from '../records/resource.ts';
import type * as schemaTools from '../schema/tools.ts';
import type { Document, RecordType } from './record.ts';
import { resourceRecord } from './resource.ts';

/** All that the product knows of a kind of resource. Every process loads these, so a kind's file imports no library. */
export interface KindOptions<K extends Kind, Spec> {
  /** As it is written after `kind:`. */
  kind: K;
  /** What one is, in a sentence or two. */
  description: string;
  /** Default: the kind in lower case, and an s. */
  plural?: string;
  /** Further words for it on the command line. */
  shortNames?: string[];
  /** Where commands write its files in a store. Users may keep them anywhere. Default: the plural. */
  folder?: string;
  /** A store has at most one, whatever its name. */
  singleton?: boolean;
  /** `describe` leaves out its spec. */
  hidesSpec?: boolean;
  /** Builds the schema of `spec`. Only the processes that read resource files call it. */
  spec(tools: SchemaTools): ZodType<Spec>;
  /** Why a name that is a DNS label cannot be used anyway. */
  checkName?(name: string): { message: string; fix: string } | undefined;
  /** The fields that name other resources. One that names nothing fails `validate`, and the resource is not ready. */
  references?: Reference[];
  /** Its controllers report a reference that names nothing, so that the general check leaves it alone. */
  checksOwnReferences?: boolean;
  status?: {
    /** What its controller writes under the resource's name. The resource is ready when each of them is. */
    records?: RecordType[];
    /** What `mesh get -o json` shows under `status`, beside the conditions. */
    fields?(subject: Subject<Spec>): object;
  };
  /** The cells of `mesh get` after NAME and STATUS, by title. */
  columns?(subject: Subject<Spec>): Cells;
  /** The cells that `-o wide` adds. */
  wideColumns?(subject: Subject<Spec>): Cells;
  /** What `mesh describe` shows besides the spec, conditions, shapes and events. */
  page?(subject: Subject<Spec>): Page;
}

export interface KindDefinition<K extends Kind = Kind, Spec = unknown> extends KindOptions<K, Spec> {
  plural: string;
  shortNames: string[];
  folder: string;
  references: Reference[];
  /** The record in which the store keeps each resource of this kind, for a stage's `reads` and `sources`. */
  resource: RecordType<Resource<K>>;
}

export function defineKind<K extends Kind, Spec>(options: KindOptions<K, Spec>): KindDefinition<K, Spec> {
  const { kind, plural = `${kind.toLowerCase()}s` } = options;
  return { plural, shortNames: [], folder: plural, references: [], ...options, resource: resourceRecord(kind) };
}

/** What a schema is built from: `fields`, `text`, `name`, `port`, `duration` and the rest of `schema/tools.ts`. */
export type SchemaTools = typeof schemaTools;

/** The type of a spec after parsing, with its defaults filled in. */
export type SpecOf<Build extends (tools: SchemaTools) => ZodType> = ReturnType<Build>['_zod']['output'];

export interface Reference {
  /** Below `spec`, with dots between the steps. `*` is every item of a list or map, as in `env.*.secret`. */
  field: string;
  to: Kind;
}

/** The resource that a command asks about. */
export interface Subject<Spec = unknown> {
  name: string;
  /** Its last valid version. There is none while its file has never been valid. */
  resource?: Resource;
  spec?: Spec;
  records: RecordReader;
}

/** The records as they are now. */
export interface RecordReader {
  value<T>(type: RecordType<T>, key: string): T | undefined;
  /** With the machine's state, the conditions and the operations. */
  document<T>(type: RecordType<T>, key: string): Document<T> | undefined;
  keys(type: RecordType): string[];
  list<T>(type: RecordType<T>): Document<T>[];
  /** Also one that was deleted in the last day, which has `deleted`. */
  resource<K extends Kind>(kind: K, name: string): Resource<K> | undefined;
  readonly store: StoreStatus | undefined;
}

export type Tone = 'good' | 'bad' | 'warn' | 'dim' | 'strong';
export type Text = string | { text: string; tone: Tone };

/** An empty cell is shown as a dash. */
export type Cells = Record<string, string | undefined>;

export interface Page {
  /** By label. One without a value is left out. */
  facts?: Record<string, Text | undefined | false>;
  /** One without rows is left out. */
  tables?: { title: string; header?: string[]; rows: Text[][] }[];
  /** Commands that are likely to be wanted next. */
  next?: string[];
}
