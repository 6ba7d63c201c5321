import { type Kind, KINDS, kinds, type Specs } from '../kinds/index.ts';
import type { ModuleContent } from '../kinds/module-content.ts';
import { defineRecord, type RecordType } from '../sdk/record.ts';

export { allWanted, wanted } from '../sdk/resource.ts';

export interface Position {
  /** From the top of the store. */
  file: string;
  line: number;
  column: number;
}

/** The last good version of a resource. Its key is its name. */
export interface Resource<K extends Kind = Kind> {
  kind: K;
  name: string;
  labels: Record<string, string>;
  spec: Specs[K];
  /** The spec as it was written, for `get` and `describe`. */
  written?: unknown;
  /** Rises when the spec, the labels or a module's content change, and when it is deleted or put back. */
  generation: number;
  /** When its file went. The record stays for a day, as a tombstone. */
  deleted?: number;
  file: string;
  /** Line and column of each field, by its path joined with dots. The document's own is under ''. */
  positions: Record<string, [line: number, column: number]>;
  /** Of a Module, and of an Assignment with an inline module. */
  content?: ModuleContent;
  /** Of a Secret: its value, sealed for the control plane. */
  sealed?: string;
}

export interface Problem extends Position {
  message: string;
  fix?: string;
  /** The resource that it is about, or that the file last held. */
  kind?: Kind;
  name?: string;
}

export const resources = Object.fromEntries(KINDS.map((kind) => [kind, kinds[kind].resource])) as {
  [K in Kind]: RecordType<Resource<K>>;
};

/** What is wrong in the store now, under the one key `store`. */
export interface StoreStatus {
  folder: string;
  problems: Problem[];
  /** Why nothing is being admitted: a git operation, or a folder that cannot be read. */
  paused?: { message: string; fix: string };
}

export const storeStatus = defineRecord<StoreStatus>({ name: 'store', rank: 0, writer: 'store', journal: 'resource' });

/** Where a field is, or the nearest one above it that was written. */
export function positionOf(resource: Resource, path: (string | number)[]): Position {
  for (let length = path.length; length >= 0; length--) {
    const found = resource.positions[path.slice(0, length).join('.')];
    if (found) return { file: resource.file, line: found[0], column: found[1] };
  }
  return { file: resource.file, line: 1, column: 1 };
}
