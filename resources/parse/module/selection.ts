import { moduleSpec } from '../../schema/module.ts';
import type { Variant } from '../../kinds/index.ts';
import type { Source } from '../documents.ts';
import { check, type Finding, valueAt } from '../issues.ts';
import type { Problem } from '../problem.ts';
import { placed, withoutExtensions } from '../resource.ts';
import { isMapping } from '../values.ts';
import type { Content } from './content.ts';
import { variantOf } from './variant.ts';

export interface Layer {
  source: Source | undefined;
  files: Map<string, Content>;
}

/** Lays a selection over its module, and judges the result as a module of its own. */
export function selectionOf(
  name: string,
  base: Layer & { source: Source },
  over: Layer,
  problems: Problem[],
): Variant | undefined {
  const findings: Finding[] = [];
  const written = withoutExtensions(over.source?.value ?? {});
  // A patch may be a whole document, or the fields of its spec alone.
  const whole = isMapping(written) && ['spec', 'kind', 'apiVersion', 'metadata'].some((key) => key in written);
  if (whole) checkHead(written, base.source.value, findings);
  const patch = { spec: (whole ? written.spec : written) ?? {} };
  const placeOf: Source['placeOf'] = (path, part) =>
    over.source && (path[0] !== 'spec' || valueAt(patch, path) !== undefined)
      ? over.source.placeOf(whole ? path : path.slice(1), part)
      : base.source.placeOf(path, part);
  const merged = mergePatch({ spec: valueAt(base.source.value, ['spec']) }, patch);
  const spec = check(moduleSpec, merged, ['spec'], findings);
  problems.push(...findings.map((finding) => placed(finding, { placeOf })));
  const replaced = (path: string): boolean =>
    over.files.has(`${path}.liquid`) || over.files.has(path.replace(/\.liquid$/, ''));
  const files = new Map([...[...base.files].filter(([path]) => !replaced(path)), ...over.files]);
  return spec && variantOf({ name, spec, at: ['spec'], source: { placeOf }, files }, problems);
}

/** A JSON merge patch: mappings merge, null removes a key, and anything else replaces. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isMapping(patch)) return patch;
  const result = new Map(isMapping(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, mergePatch(result.get(key), value));
  }
  return Object.fromEntries(result);
}

function checkHead(written: Record<string, unknown>, base: unknown, findings: Finding[]): void {
  for (const [key, value] of Object.entries(written)) {
    const paths = key === 'metadata' && isMapping(value) ? Object.keys(value).map((below) => [key, below]) : [[key]];
    for (const path of key === 'spec' ? [] : paths) {
      if (JSON.stringify(valueAt(written, path)) === JSON.stringify(valueAt(base, path))) continue;
      const message = `a selection cannot change "${path.join('.')}"`;
      findings.push({ path, part: 'key', message, fix: 'Remove it: a selection changes only what is under `spec`.' });
    }
  }
}
