// A copy of all that a template may read, so that it can be rendered later, and is known again by its digest.
import { type Digest, digestOf } from '../digest.ts';
import { messageOf } from '../failure.ts';
import { variablesOf } from './render.ts';

type Scope = Record<string, unknown>;

/** Reading one of their members may fail, or make the text a secret. */
const BY_MEMBER = ['env', 'routes', 'seats', 'modules'];

export interface Snapshot {
  digest: Digest;
  scope: Scope;
  /** What has been read of it, each as one or two names joined by a dot. */
  reads: Set<string>;
}

/** Nothing if that cannot be told beforehand, as of `seats[name]`. */
export function snapshotOf(text: string, live: Scope): Snapshot | undefined {
  const [scope, reads, seen]: [Scope, Set<string>, Scope] = [{}, new Set(), {}];
  const copy = (into: object, name: string, path: string): void => {
    if (Object.hasOwn(into, name)) return;
    let found: { value: unknown } | { error: unknown };
    try {
      found = { value: readPath(live, path) };
    } catch (error) {
      found = { error };
    }
    seen[path] = 'error' in found ? { error: messageOf(found.error) } : found;
    const get = (): unknown => {
      reads.add(path);
      if ('error' in found) throw found.error;
      return found.value;
    };
    Object.defineProperty(into, name, { get, enumerable: true });
  };
  const used = variablesOf(text).filter((it): it is [string, unknown] => Object.hasOwn(live, String(it[0])));
  const isWhole = ([top, name]: [string, unknown]): boolean =>
    BY_MEMBER.includes(top) && (typeof name !== 'string' || name === 'size');
  // Whole groups first, which keeps their order.
  for (const [top, name] of [...used.filter(isWhole), ...used.filter((it) => !isWhole(it))]) {
    if (!BY_MEMBER.includes(top)) copy(scope, top, top);
    else if (isWhole([top, name]) && isLookup(live[top])) return undefined;
    else {
      const names = isWhole([top, name]) ? Object.keys(live[top] as object) : [name as string];
      for (const each of names) copy((scope[top] ??= {}) as object, each, `${top}.${each}`);
    }
  }
  return { digest: digestOf([text, JSON.stringify(seen)]), scope, reads };
}

export function readPath(scope: Scope, path: string): unknown {
  const [, top = '', name] = /^([^.]*)(?:\.(.*))?$/s.exec(path)!;
  const group = scope[top];
  if (name === undefined) return group;
  return isLookup(group) ? group.liquidMethodMissing(name) : (group as Scope)[name];
}

/** It answers for any name, and cannot list them. */
function isLookup(group: unknown): group is { liquidMethodMissing(name: string): unknown } {
  return 'liquidMethodMissing' in (group as object);
}
