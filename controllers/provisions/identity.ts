import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, installs } from '../../resources/records/install.ts';
import { type Admission, instances } from '../../resources/records/instance.ts';
import { requested, requests } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { routes } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import { type AppIdentity, appIdentities, type IdentityState } from '../../resources/records/identity.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Context, Outcome, Stage, View } from '../../resources/sdk/stage.ts';
import { bindingsOf } from './bindings.ts';
import { hasVolumes, whereaboutsOf } from './copies.ts';
import { choresOf } from './leftovers.ts';
import { purgeMachine } from './purge-machine.ts';
import { deletionOf, refusalOf, stillOpen } from './purge.ts';
import { secretsOf, sourcesOf } from './secrets.ts';
import { subjectsOf } from './subject.ts';

const EMPTY = { secrets: {}, bindings: [], unmet: {}, nodes: [] };

export const identityStage: Stage<AppIdentity> = {
  writes: appIdentities,
  reads: [resources.Assignment, resources.Module, requests, settings, nodes, instances, seats, routes],
  feedback: [releases, installs, grants, backends],
  operates: true,
  sources: [
    { type: instances, keys: keepingId },
    { type: backends, keys: idWithVolumes },
  ],
  machine: purgeMachine,
  reconcile(id, context) {
    const at = requested(context.view, 'purge', id)?.at;
    // A request from before there was a vault is not about what is put in it now.
    const had = context.previous?.value ?? { ...EMPTY, epoch: 0, purge: at === undefined ? undefined : { at } };
    const unfinished = context.previous?.state === 'purging';
    return unfinished || (at ?? 0) > (had.purge?.at ?? 0) ? purge(id, context, had, at ?? 0) : keep(id, context, had);
  },
};

function keep(id: string, context: Context<AppIdentity>, had: AppIdentity): Outcome<AppIdentity> {
  const subjects = subjectsOf(context.view, id);
  const keepers = subjects.filter((it) => hasData(it) || hasVolumes(context.view, it, had));
  const guarded = keepers.every(isGuarded);
  const found = whereaboutsOf(id, context, guarded ? had : { ...had, copies: {} }, guarded ? keepers : []);
  const { shapes, gone, unfinished } = choresOf(context.view, id, had, found);
  const value: AppIdentity = {
    ...had,
    secrets: secretsOf(context, subjects, had.secrets),
    ...bindingsOf(context, subjects, had.bindings),
    nodes: [...new Set([...had.nodes.filter((it) => !gone.includes(it)), ...keepers.map(({ node }) => node)])].sort(),
    copies: found.copies,
    rounds: orAbsent(found.rounds),
    arrivals: orAbsent(found.arrivals),
  };
  const kept = ready('Kept', `The data and secrets of ${id} stay until it is purged.`);
  return { value, state: 'kept', shapes, conditions: [unfinished ?? kept], events: found.events };
}

function orAbsent<T extends object>(record: T): T | undefined {
  return Object.keys(record).length > 0 ? record : undefined;
}

/** The control plane's state has a guard of its own, and a hold on it could not be confirmed. */
function isGuarded({ builtIn, moduleName }: Admission): boolean {
  return !(builtIn && moduleName === 'control-plane');
}

/** A refused request is answered there and then. Left standing, it would fire on the day that the assignment goes. */
function purge(id: string, context: Context<AppIdentity>, had: AppIdentity, at: number): Outcome<AppIdentity> {
  const { view, previous } = context;
  const { shapes, kept, absent } = deletionOf(view, id, had, at);
  const refusal = refusalOf(view, id) ?? absent;
  const open = stillOpen(view, id);
  const left =
    absent ??
    Object.entries(shapes)
      .map(([node, on]) => unready(view, node, on))
      .find(Boolean);
  const facts = { refused: refusal !== undefined, closed: !open, deleted: !left };
  switch (advance<typeof purgeMachine, IdentityState>(purgeMachine, previous?.state, facts)) {
    case 'kept':
      return keep(id, context, { ...had, purge: { at, refusal } });
    case 'closing':
      return { state: 'closing', conditions: [open as Condition] };
    case 'purging':
      return { state: 'purging', shapes, conditions: [left ?? notReady('Purging', `${id} is being purged.`)] };
    case 'purged': {
      const events = [{ reason: 'Purged', message: `The data and secrets of ${id} are deleted.` }];
      return { ...keep(id, context, { ...EMPTY, epoch: had.epoch + 1, purge: { at, kept } }), events };
    }
  }
}

function keepsAnything(admission: Admission): boolean {
  const generates = Object.values(sourcesOf(admission)).some(
    (source) => typeof source === 'object' && 'generate' in source,
  );
  return generates || hasData(admission) || Object.keys(admission.module.spec.requires).length > 0;
}

/** Any program may write to the id's data directory. */
function hasData({ module: { spec, files } }: Admission): boolean {
  return (
    Object.values(spec.containers).some(({ data }) => Object.keys(data).length > 0) ||
    Object.keys(files).some((path) => !/^(files|config)\//.test(path))
  );
}

function keepingId(key: string, view: View): string[] {
  const admitted = view.get(instances, key)?.admitted;
  return admitted && keepsAnything(admitted) ? [admitted.id] : [];
}

function idWithVolumes(key: string, view: View): string[] {
  const id = view.get(backends, key)?.volumes && view.get(instances, key)?.admitted?.id;
  return id ? [id] : [];
}
