import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Failure } from '../../../../resources/failure.ts';
import { documentsOf } from '../../../../resources/parse/documents.ts';
import { formatProblem } from '../../../../resources/parse/problem.ts';
import { Field, type Origin, type Piece } from '../field.ts';
import type { Notes } from '../notes.ts';
import { shown } from '../write.ts';
import { readBytes, statOf } from './disk.ts';
import { readDotenv } from './dotenv.ts';
import { interpolate } from './interpolate.ts';
import { merge, withoutResets } from './merge.ts';
import { withoutTags } from './tags.ts';

type Values = Record<string, string | undefined>;

/** Reads the files of one Compose project into one tree. */
export class Loader {
  /** Files that hold variables or secrets, and so are copied nowhere. */
  readonly confidential = new Set<string>();
  private readonly dotenv = new Map<string, string>();

  constructor(
    private readonly notes: Notes,
    private readonly shell: Values = {},
  ) {}

  load(files: string[], envFiles?: string[]): Field {
    const folder = dirname(resolve(files[0]!));
    const own = join(folder, '.env');
    for (const path of envFiles ?? (statOf(own)?.isFile() ? [own] : [])) {
      for (const field of this.readVariables(resolve(path)))
        if (field.value !== null) this.dotenv.set(field.key!, field.text());
    }
    return withoutResets(files.map((file) => this.project(resolve(file), folder, [])).reduce(merge));
  }

  /** For a variable that Compose sets itself. */
  provide(name: string, value: string): void {
    if (!this.dotenv.has(name)) this.dotenv.set(name, value);
  }

  /** With `field`, a value from the shell is noted there: it may not be what the node would have had. */
  lookUp(name: string, field?: Field): string | undefined {
    const value = Object.hasOwn(this.shell, name) ? this.shell[name] : undefined;
    if (value === undefined || value === this.dotenv.get(name)) return this.dotenv.get(name);
    if (field) this.notes.add('differs', field, `${name} was taken from this shell, and keeps that value`);
    return value;
  }

  /** A line may use those above it. */
  readVariables(path: string, raw = false): Field[] {
    this.confidential.add(path);
    const above = new Map<string, string>();
    const fields = readDotenv(path, (text, field) => this.expand(text, field, above), raw);
    for (const field of fields) if (field.value !== null) above.set(field.key!, field.text());
    return fields;
  }

  private expand(text: string, field: Field, above?: Map<string, string>): Piece[] {
    return interpolate(text, {
      lookUp: (name) => {
        // Compose is run in the project's folder, which this command need not be.
        if (name === 'PWD') return field.origin.folder;
        return above?.has(name) && this.shell[name] === undefined ? above.get(name) : this.lookUp(name, field);
      },
      unset: (name, demanded) => {
        field.incomplete = true;
        const fix = 'Set it in .env and import again, or give the value in the files that were written.';
        this.notes.add(demanded ? 'blocks' : 'needs', field, `${name} is not set, and was taken as empty`, fix);
      },
      malformed: () =>
        field.mistake('has a ${ that is not a variable', 'Write ${NAME} or ${NAME:-default}, or $$ for a $.'),
    });
  }

  private project(path: string, folder: string, trail: string[]): Field {
    let root = this.document(path, folder);
    const services = root.get('services');
    if (services?.isMap) services.value = services.children.map((it) => this.extended(it, root, path, []));
    for (const entry of root.get('include')?.items() ?? []) {
      for (const item of (entry.isMap ? entry.get('path')?.items() : [entry])?.reverse() ?? []) {
        const other = resolve(folder, item.text());
        if ([...trail, path].includes(other)) throw item.mistake('leads back to this file', 'Remove it.');
        if (!existsSync(other))
          this.notes.add('blocks', item, `${item.text()} is not there`, 'Put it there, and import again.');
        else root = merge(this.included(other, [...trail, path]), root);
      }
    }
    return root;
  }

  /** It has a .env of its own, below the project's. */
  private included(path: string, trail: string[]): Field {
    const loader = new Loader(this.notes, this.shell);
    const own = join(dirname(path), '.env');
    this.confidential.add(own);
    for (const [name, value] of this.dotenv) loader.provide(name, value);
    for (const field of statOf(own)?.isFile() ? loader.readVariables(own) : [])
      loader.provide(field.key!, field.text());
    const root = loader.project(path, dirname(path), trail);
    root.value = root.children.filter(({ key }) => key !== 'name');
    return root;
  }

  private extended(service: Field, root: Field, path: string, trail: string[]): Field {
    const link = service.isMap ? service.get('extends') : undefined;
    if (!link) return service;
    const [name, file] = link.isMap ? [link.get('service')?.text(), link.get('file')?.text()] : [link.text()];
    const other = file ? resolve(service.origin.folder, file) : path;
    if (trail.includes(`${other} ${name}`)) throw link.mistake('makes a cycle', 'Remove it.');
    if (!existsSync(other)) throw link.mistake(`names ${file}, which is not there`, 'Put it there, and import again.');
    const home = other === path ? root : this.document(other, dirname(other));
    const base = home.get('services')?.children.find(({ key }) => key === name);
    if (!base) throw link.mistake(`names the service "${name}", which ${shown(other)} does not have`, 'Correct it.');
    return merge(this.extended(base, home, other, [...trail, `${other} ${name}`]), service);
  }

  private document(path: string, folder: string): Field {
    const bytes = readBytes(path);
    const plain = /!(reset|override)\b/.test(bytes.toString()) ? withoutTags(bytes.toString()) : undefined;
    const roots = [...documentsOf(shown(path), plain ? Buffer.from(plain.text) : bytes)].map((document) => {
      if ('problem' in document)
        throw new Failure(formatProblem({ ...document.problem, fix: undefined }), document.problem.fix, 1);
      const origin: Origin = {
        folder,
        placeOf: (steps) => document.placeOf(steps, 'key'),
        expand: (text, field) => this.expand(text, field),
      };
      const root = new Field(origin, [], document.value);
      for (const { path: steps, name } of plain?.tags ?? []) {
        const field = steps.reduce<Field | undefined>((it, step) => it?.children.find(({ key }) => key === step), root);
        if (field) field.tag = name;
      }
      if (root.isMap) return root;
      throw root.mistake('is not a Compose file', 'A Compose file has `services:`, with each service below it.');
    });
    if (roots.length === 0) throw new Failure(`${shown(path)} is empty.`, 'Name a Compose file with `services:`.', 1);
    return roots.reduce(merge);
  }
}
