import { compare } from '../../../resources/digest.ts';
import { declarations, type Merged } from '../../../resources/records/declaration.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import type { Declared } from '../../../resources/shapes/shape.ts';
import type { ShapeChange } from '../../protocol/api/routes/diff.ts';
import type { Records } from '../status/records.ts';
import type { ContentStore } from '../state/state.ts';
import { containerReasons, fieldReasons, fileDiff } from './reasons.ts';

/** What is declared on the way from one settled state to the next, and is in neither. */
export class Passage {
  /** By node, actions that come and go, such as migrations and hooks. */
  readonly actions = new Map<string, Set<string>>();
  /** By node, the containers that there were and that some declaration lacked. */
  readonly stopped = new Map<string, Set<string>>();
  readonly #before: Records;

  constructor(before: Records) {
    this.#before = before;
  }

  note(node: string, merged: Merged | undefined): void {
    const shapes = merged?.declaration.shapes ?? [];
    const ids = new Set(shapes.map(({ id }) => id));
    const lacking = shapesOn(this.#before, node).filter(({ type, id }) => type === 'container' && !ids.has(id));
    const add = (to: Map<string, Set<string>>, more: Declared[]): unknown =>
      to.set(node, new Set([...(to.get(node) ?? []), ...more.map(({ id }) => id)]));
    add(
      this.actions,
      shapes.filter(({ type }) => type === 'action'),
    );
    add(this.stopped, lacking);
  }
}

interface Comparison {
  before: Records;
  after: Records;
  passage: Passage;
  content: ContentStore;
}

export function changesOn(node: string, { before, after, passage, content }: Comparison): ShapeChange[] {
  const [was, is] = [byTarget(before, node), byTarget(after, node)];
  const changes = new Map<string, ShapeChange>();
  const touched: Declared[] = [];
  for (const target of new Set([...was.keys(), ...is.keys()])) {
    const [old, now] = [was.get(target), is.get(target)];
    const halted = old && now && old.id === now.id && passage.stopped.get(node)?.has(old.id);
    const change = old?.digest === now?.digest ? undefined : changeOf(target, old, now, content);
    if (change) changes.set(target, change);
    if (halted && change?.action !== 'restart')
      changes.set(target, { action: 'restart', target, why: ['it stops while a migration runs'] });
    if (change) touched.push(now ?? old!);
  }
  for (const shape of touched) {
    for (const action of ['reload', 'restart'] as const) {
      for (const id of shape[`${action}s`] ?? []) {
        const [target, affected] = [...is].find(([, it]) => it.id === id) ?? [];
        const known = target && changes.get(target);
        if (!target || !was.has(target) || (known && known.action !== action && known.action !== 'change')) continue;
        changes.set(target, {
          action: affected?.type === 'action' ? 'run' : action,
          target,
          why: [...(known ? known.why : []), `${shape.id} changes`],
        });
      }
    }
  }
  const passing = [...(passage.actions.get(node) ?? [])].filter((id) => !was.has(id) && !is.has(id));
  return [
    ...[...changes.values()].sort((a, b) => compare(a.target, b.target)),
    ...passing.map((target): ShapeChange => ({ action: 'run', target, why: [] })),
    ...pointerChanges(before, after, node),
  ];
}

function changeOf(
  target: string,
  old: Declared | undefined,
  now: Declared | undefined,
  content: ContentStore,
): ShapeChange | undefined {
  const diff = (old ?? now)?.type === 'file' ? fileDiff(old, now, content) : undefined;
  if (!old)
    return {
      action: runsAtOnce(now) ? 'run' : 'add',
      target,
      why:
        now?.type === 'container'
          ? [`image ${now.image}`]
          : now?.type === 'directory' && now.existing
            ? ['it must be there already, and is not made']
            : [],
      diff,
    };
  if (!now)
    return { action: 'remove', target, why: old.keep ? ['it is only forgotten, and stays on the machine'] : [] };
  if (old.type === 'container' && now.type === 'container') {
    const restart = containerReasons(old, now);
    if (restart.length > 0) return { action: 'restart', target, why: restart };
  }
  const why = fieldReasons(old, now);
  if (now.type === 'action' && 'once' in now.when && old.type === 'action' && 'once' in old.when) {
    const again = (old.when.key ?? old.digest) !== (now.when.key ?? now.digest);
    if (again) return { action: 'run', target, why };
  }
  if (why.length === 0 && !diff?.length) return undefined;
  return { action: now.type === 'service' && now.run ? 'restart' : 'change', target, why, diff };
}

function runsAtOnce(shape: Declared | undefined): boolean {
  return shape?.type === 'action' && 'once' in shape.when;
}

function shapesOn(records: Records, node: string): Declared[] {
  return records.value(declarations, node)?.declaration.shapes ?? [];
}

/** Without the proxy's pointers, which are named after addresses that only a real host can give. */
function byTarget(records: Records, node: string): Map<string, Declared> {
  const owners = records.value(declarations, node)?.owners ?? {};
  const shown = shapesOn(records, node).filter(
    ({ id }) => !owners[id]?.every((owner) => owner.startsWith(`${upstreams.name}/`)),
  );
  return new Map(shown.map((shape) => [targetOf(shape), shape]));
}

/** The same for one thing in two releases. A container's mounted config lies in a folder named after its release. */
export function targetOf(shape: Declared): string {
  if (shape.type === 'container') return `container:${shape.role}`;
  return shape.id.replace(/^(\w+:\/var\/lib\/mesh\/config\/[^/]+\/[^/]+)-[0-9a-f]+(?=\/|$)/, '$1');
}

/** Where the proxy comes to send a route's requests to another port. */
function pointerChanges(before: Records, after: Records, node: string): ShapeChange[] {
  const port = (records: Records, key: string): string | undefined =>
    records.value(upstreams, key)?.dials[0]?.split(':').at(-1);
  const owners = new Set(Object.values(after.value(declarations, node)?.owners ?? {}).flat());
  return [...owners].flatMap((owner): ShapeChange[] => {
    const [type, key = ''] = owner.split('/');
    const [from, to] = type === upstreams.name ? [port(before, key), port(after, key)] : [];
    return from && to && from !== to
      ? [{ action: 'change', target: `route:${key}`, why: [`port ${from} → ${to}`] }]
      : [];
  });
}
