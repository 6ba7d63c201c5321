import { envelope } from '../schema/envelope.ts';
import { API_VERSION, type Kind, kindOf, kinds } from '../kinds/index.ts';
import { schemas } from '../schema/schemas.ts';
import type { Resource as Stored } from '../records/resource.ts';
import type { Source } from './documents.ts';
import type { Named } from './guess.ts';
import { check, type Finding, valueAt } from './issues.ts';
import type { Problem } from './problem.ts';
import { isMapping } from './values.ts';

/** A resource as its file says it. The store adds its history. */
export type Resource = { [K in Kind]: Omit<Stored<K>, 'generation' | 'deleted'> }[Kind];

/** A problem, with the resources that it keeps from being read, as far as they can be told. */
export interface ResourceProblem extends Problem {
  resources: Named[];
}

/** What one file, or one module's folder, gave. */
export interface Reading {
  resources: Resource[];
  problems: ResourceProblem[];
}

/** Checks a document against its kind. What a module contains is checked later. */
export function resourceOf(source: Source, problems: Problem[]): Resource | undefined {
  const findings: Finding[] = [];
  const value = withoutExtensions(source.value);
  const stranger = notOurs(value);
  if (stranger) findings.push(stranger);
  const head = stranger ? undefined : check(envelope, value, [], findings);
  const kind = stranger ? undefined : kindOf(String(valueAt(value, ['kind'])));
  const misplaced = findings.some(({ part, path }) => part && path.length === 1) && !valueAt(value, ['spec']);
  const spec = kind && !misplaced ? check<unknown>(schemas[kind], value, ['spec'], findings) : undefined;
  const badName = head && kinds[head.kind].checkName?.(head.metadata.name);
  if (badName) findings.push({ path: ['metadata', 'name'], ...badName });
  if (head && spec && findings.length === 0) {
    const written = valueAt(value, ['spec']) ?? {};
    return {
      kind: head.kind,
      ...head.metadata,
      spec,
      written,
      file: source.file,
      positions: source.positions(),
    } as Resource;
  }
  const telltale = source.telltale();
  problems.push(...(telltale ? [telltale] : findings.map((finding) => placed(finding, source))));
  return undefined;
}

export function placed({ path, part, message, fix }: Finding, source: Pick<Source, 'placeOf'>): Problem {
  return { ...source.placeOf(path, part), message, fix };
}

/** Top-level keys that start with x- only hold anchors, as in Compose, and $schema is for editors. */
export function withoutExtensions(value: unknown): unknown {
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith('x-') && key !== '$schema'));
}

function notOurs(value: unknown): Finding | undefined {
  const keys = isMapping(value) ? Object.keys(value).map((key) => key.toLowerCase()) : [];
  if (keys.includes('services') && !keys.includes('kind')) {
    const fix = 'Move it out of the store, and convert it with `mesh import compose`.';
    return { path: [], message: 'this is a Compose file, not a resource', fix };
  }
  if (!['apiversion', 'kind', 'metadata', 'spec'].some((key) => keys.includes(key))) {
    const fix = 'A resource has `apiVersion`, `kind` and `metadata`. Keep other files in a dot-folder.';
    return { path: [], message: 'this is not a resource', fix };
  }
  const version = valueAt(value, ['apiVersion']);
  if (typeof version !== 'string' || !/^mesh\/v([2-9]|\d\d)/.test(version)) return undefined;
  const message = `${version} is newer than this release, which reads ${API_VERSION}`;
  return { path: ['apiVersion'], message, fix: `Upgrade Meshwright, or write ${API_VERSION}.` };
}
