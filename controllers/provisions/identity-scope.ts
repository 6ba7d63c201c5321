import type { AppIdentity } from '../../resources/records/identity.ts';
import type { Admission } from '../../resources/records/instance.ts';
import { requested } from '../../resources/records/link.ts';
import type { Condition } from '../../resources/sdk/conditions.ts';
import type { ShapesByNode } from '../../resources/sdk/machine.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Context, Outcome, View } from '../../resources/sdk/stage.ts';
import { bindingsOf } from './bindings.ts';
import { hasVolumes, copiesOf } from './copies.ts';
import { cleanupOf } from './leftovers.ts';
import { type Deletion, deletionOf, refusalOf, stillOpen } from './purge.ts';
import { secretsOf } from './secrets.ts';
import { subjectsOf } from './subject.ts';

const EMPTY = { secrets: {}, bindings: [], unmet: {}, nodes: [] };

export interface Scope {
  id: string;
  had: AppIdentity;
  /** When a purge was last asked for, or 0. */
  askedAt: number;
  answered: boolean;
  events: NonNullable<Outcome<AppIdentity>['events']>;
  /** Each of these is worked out once, and only if it is needed. */
  contents(): Contents;
  purge(): Purge;
}

interface Contents {
  value: AppIdentity;
  /** What measures or deletes the copies that it has left behind. */
  shapes: ShapesByNode;
  unfinished?: Condition;
}

interface Purge extends Deletion {
  refusal?: Condition;
  open?: Condition;
  undeleted?: Condition;
}

export function scopeOf(id: string, context: Context<AppIdentity>): Scope {
  const at = requested(context.view, 'purge', id)?.at;
  let contents: Contents | undefined;
  let purge: Purge | undefined;
  const scope: Scope = {
    id,
    // A request from before there was a record is not about what is put in it now.
    had: context.previous?.value ?? { ...EMPTY, epoch: 0, purge: at === undefined ? undefined : { at } },
    askedAt: at ?? 0,
    answered: false,
    events: [],
    contents: () => (contents ??= contentsOf(scope, context)),
    purge: () => (purge ??= purgeOf(scope, context.view)),
  };
  return scope;
}

export function recordRefusal(scope: Scope): void {
  scope.had = { ...scope.had, purge: { at: scope.askedAt, refusal: scope.purge().refusal } };
  scope.answered = true;
}

export function startOver(scope: Scope): void {
  scope.had = { ...EMPTY, epoch: scope.had.epoch + 1, purge: { at: scope.askedAt, kept: scope.purge().kept } };
  scope.answered = true;
  scope.events.push({ reason: 'Purged', message: `The data and secrets of ${scope.id} are deleted.` });
}

function contentsOf({ id, had, events }: Scope, context: Context<AppIdentity>): Contents {
  const subjects = subjectsOf(context.view, id);
  const keepers = subjects.filter((it) => hasData(it) || hasVolumes(context.view, it, had));
  const guarded = keepers.every(isGuarded);
  const found = copiesOf(id, context, guarded ? had : { ...had, copies: {} }, guarded ? keepers : []);
  const { shapes, gone, unfinished } = cleanupOf(context.view, id, had, found);
  const value: AppIdentity = {
    ...had,
    secrets: secretsOf(context, subjects, had.secrets),
    ...bindingsOf(context, subjects, had.bindings),
    nodes: [...new Set([...had.nodes.filter((it) => !gone.includes(it)), ...keepers.map(({ node }) => node)])].sort(),
    copies: found.copies,
    rounds: orAbsent(found.rounds),
    arrivals: orAbsent(found.arrivals),
  };
  events.push(...found.events);
  return { value, shapes, unfinished };
}

function purgeOf({ id, had, askedAt }: Scope, view: View): Purge {
  const deletion = deletionOf(view, id, had, askedAt);
  const { shapes, absent } = deletion;
  const awaited = Object.entries(shapes).map(([node, on]) => unready(view, node, on));
  return {
    ...deletion,
    refusal: refusalOf(view, id) ?? absent,
    open: stillOpen(view, id),
    undeleted: absent ?? awaited.find(Boolean),
  };
}

function orAbsent<T extends object>(record: T): T | undefined {
  return Object.keys(record).length > 0 ? record : undefined;
}

/** The control plane's state has a guard of its own, and a hold on it could not be confirmed. */
function isGuarded({ builtIn, moduleName }: Admission): boolean {
  return !(builtIn && moduleName === 'control-plane');
}

/** Any program may write to the id's data directory. */
export function hasData({ module: { spec, files } }: Admission): boolean {
  return (
    Object.values(spec.containers).some(({ data }) => Object.keys(data).length > 0) ||
    Object.keys(files).some((path) => !/^(files|config)\//.test(path))
  );
}
