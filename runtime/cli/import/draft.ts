import { container } from '../../../resources/schema/container.ts';
import type { Reach } from '../../../resources/schema/reach.ts';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import type { Destination } from './destination.ts';
import type { Field, Piece } from './field.ts';
import type { Notes } from './notes.ts';

/** A variable of a container. */
export interface Setting {
  pieces: Piece[];
  field: Field;
}

/** A file that holds nothing but a secret. Without a value, one is generated. */
export interface SecretFile {
  value?: string;
  field: Field;
  /** Below the module's folder, without `.liquid`. */
  paths: string[];
}

/** A container on its way from a Compose service. */
export interface Service {
  name: string;
  field: Field;
  /** As it will be written. */
  spec: Record<string, unknown>;
  env: Map<string, Setting>;
}

/** A module and its assignment, before they are written. */
export class Draft {
  readonly services: Service[] = [];
  readonly endpoints: Record<string, { container: string; port: number | string; protocol?: 'udp' }> = {};
  readonly bindings: Record<string, { reach: Reach; port?: number }> = {};
  readonly hostPaths: Record<string, { hostPath: string }> = {};
  readonly access: Record<string, { mode?: string; owner?: string }> = {};
  readonly files = new Map<string, FolderFile>();
  readonly secretFiles = new Map<string, SecretFile>();
  readonly networks: Record<string, { internal?: true; external?: true; subnet?: string }> = {};
  /** Its own, so that it is kept apart from other projects. */
  team: string;
  /** The module's variables, and the assignment's values for them. */
  readonly env: Record<string, unknown> = {};
  readonly values: Record<string, unknown> = {};
  /** By name, in plain text. */
  readonly secrets = new Map<string, string>();
  /** The variables whose secret is written as it is. */
  readonly exposed = new Set<string>();

  constructor(
    readonly name: string,
    readonly destination: Destination,
    readonly notes: Notes,
  ) {
    this.team = name;
  }

  /** The other teams whose networks it is on. */
  get joins(): string[] {
    return Object.keys(this.networks).filter((name) => this.networks[name]!.external);
  }

  /** Where a file of the module will be, for a note. */
  pathOf(file: string): string {
    return `modules/${this.name}/${file}`;
  }

  /** Whether a container can have this field with this value, `beside` those that it has. If not, that is noted. */
  accepts(field: Field, key: string, value: unknown, beside: object = {}): boolean {
    const issue = container.safeParse({ ...beside, image: 'any', build: undefined, [key]: value }).error?.issues[0];
    if (!issue) return true;
    const [inner] =
      issue.code === 'invalid_union' ? issue.errors.flat() : issue.code === 'invalid_key' ? issue.issues : [];
    const [cause = '', fix] = (inner ?? issue).message.split('\n');
    this.notes.add(key === 'image' ? 'blocks' : 'dropped', field.dismiss(), cause, fix);
    return false;
  }

  set({ spec }: Service, field: Field, key: string, value: unknown): void {
    if (this.accepts(field, key, value, spec)) spec[key] = value;
  }

  /** Adds to a list or a mapping. */
  extend({ spec }: Service, field: Field, key: string, more: unknown[] | Record<string, unknown>): void {
    if (!this.accepts(field, key, more, spec)) return;
    if (Array.isArray(more)) spec[key] = [...new Set([...((spec[key] as unknown[]) ?? []), ...more])];
    else spec[key] = { ...(spec[key] as object), ...more };
  }
}

/** `stem`, or else the first of stem-2, stem-3… that is not taken. */
export function freeName(stem: string, taken: (name: string) => boolean, joint = '-'): string {
  let name = stem;
  for (let count = 2; taken(name); count++) name = `${stem}${joint}${count}`;
  return name;
}

/** The nearest DNS label, with room for a suffix. */
export function labelOf(text: string, otherwise: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 56)
      .replace(/^-|-$/g, '') || otherwise
  );
}
