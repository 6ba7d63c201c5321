import type { ContainerShape } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Declared, Need } from '../../resources/shapes/shape.ts';
import { guarded, used } from './guards.ts';
import { type QueueState, isBeingRemoved, signalled, type Target } from './target.ts';

export interface Wait {
  on: string;
  message: string;
}

/** Who waits for whom, at one moment. Make a new one once anything has changed. */
export class Order {
  readonly #queues: QueueState;
  readonly #moving = new Map<Target, boolean>();
  #removals?: Target[];
  #users?: Map<string, Target[]>;
  #signallers?: Map<string, Target[]>;
  #guards?: Map<string, Target[]>;

  constructor(queues: QueueState) {
    this.#queues = queues;
  }

  waitOf(target: Target): Wait | undefined {
    const [wait] = this.#needed(target);
    if (wait) return wait;
    const earlier = this.#earlier(target).find((other) => this.#isAhead(other, target));
    return earlier && { on: earlier.id, message: `comes after ${earlier.id}` };
  }

  /** The directories that guard the data which a shape uses. */
  guardsOf({ id, operation: { kind, shape } }: Target): Target[] {
    const guards = (this.#guards ??= this.#index(({ operation }) => guarded(operation)));
    if (kind !== 'ensure' || guards.size === 0) return [];
    return [...new Set(used(shape).flatMap((path) => guards.get(path) ?? []))].filter((guard) => guard.id !== id);
  }

  /** It is being worked on, or will be without anybody's help. */
  isMoving(target: Target | undefined): boolean {
    if (!target) return false;
    if (isInHand(target)) return true;
    if (!this.#queues.due.has(target)) return false;
    let moving = this.#moving.get(target);
    if (moving === undefined) {
      // A cycle of needs comes back to this answer.
      this.#moving.set(target, false);
      moving = this.#needed(target).every(({ on }) => this.isMoving(this.#queues.targets.get(on)));
      this.#moving.set(target, moving);
    }
    return moving;
  }

  /** Order alone gives way where the other is stuck, or is itself waiting for this one. */
  #isAhead(other: Target, target: Target): boolean {
    if (!this.isMoving(other)) return false;
    const seen = new Set([other]);
    for (const next of seen) {
      if (next === target) return false;
      if (isInHand(next) || !this.#queues.due.has(next)) continue;
      const needed = this.#needed(next).flatMap(({ on }) => this.#queues.targets.get(on) ?? []);
      for (const before of [...needed, ...this.#earlier(next)]) seen.add(before);
    }
    return true;
  }

  /** What must be so first, however long it takes. */
  #needed(target: Target): Wait[] {
    const { operation } = target;
    if (operation.kind === 'remove') {
      if (!operation.shape || operation.shape.keep) return [];
      return this.#usersOf(target.id)
        .filter((user) => stillNeeds(user, operation.shape!) && (!operation.undoing || isUndoing(user)))
        .map(({ id }) => ({ on: id, message: `is still needed by ${id}` }));
    }
    const { shape } = operation;
    const needs = [...(shape.needs ?? []), ...this.guardsOf(target).map(({ id }) => ({ id }))];
    const unmet = needs.flatMap((need) => this.#unmet(need) ?? []);
    if (shape.type !== 'container') return unmet;
    const rivals = this.#beingRemoved().filter(
      ({ operation: { shape: old } }) => old?.type === 'container' && clash(shape, old),
    );
    return [...unmet, ...rivals.map(({ id }) => ({ on: id, message: `waits until ${id} is gone` }))];
  }

  #unmet({ id, digest }: Need): Wait | undefined {
    const needed = this.#queues.targets.get(id);
    const wait = (why: string): Wait => ({ on: id, message: `needs ${id}${why}` });
    if (needed?.operation.kind !== 'ensure') return wait(', which is not declared');
    if (digest !== undefined && digest !== needed.operation.digest) return wait(' in another version');
    return needed.report?.state === 'ready' && needed.verified && !this.#queues.owes(id) ? undefined : wait('');
  }

  /** What gets one attempt first. */
  #earlier(target: Target): Target[] {
    const { kind, shape } = target.operation;
    if (!shape) return [];
    const signallers = (): Target[] => this.#signallersOf(target.id);
    if (kind === 'remove') {
      const later = this.#beingRemoved().filter(({ operation: { shape: other } }) => {
        if (!other || other === shape || hearsOfRemoval(other, shape)) return false;
        return (
          other.after?.includes(target.id) ||
          (shape.type === 'directory' && pathOf(other)?.startsWith(`${shape.path}/`))
        );
      });
      return isBorrowedService(shape) ? [...later, ...signallers()] : later;
    }
    const path = pathOf(shape);
    const named = [...(shape.after ?? []), ...foldersAbove(path).map(shapeId.directory)];
    const untried = named.flatMap((id) => this.#queues.targets.get(id) ?? []).filter((other) => !other.tried);
    const inTheWay =
      path === undefined ? [] : this.#beingRemoved().filter((old) => occupies(old.operation.shape, path));
    return [...untried, ...inTheWay, ...(this.#queues.owes(target.id) || !target.tried ? signallers() : [])];
  }

  #beingRemoved(): Target[] {
    return (this.#removals ??= [...this.#queues.targets.values()].filter(isBeingRemoved));
  }

  #usersOf(id: string): Target[] {
    const needs = ({ operation, previous }: Target): Need[] => [
      ...(operation.shape?.needs ?? []),
      ...(previous?.needs ?? []),
    ];
    this.#users ??= this.#index((target) => needs(target).map((need) => need.id));
    return this.#users.get(id) ?? [];
  }

  #signallersOf(id: string): Target[] {
    this.#signallers ??= this.#index(({ operation }) => signalled(operation.shape));
    return this.#signallers.get(id) ?? [];
  }

  #index(idsOf: (target: Target) => string[]): Map<string, Target[]> {
    const index = new Map<string, Target[]>();
    for (const target of this.#queues.targets.values()) {
      for (const id of idsOf(target)) if (!index.get(id)?.push(target)) index.set(id, [target]);
    }
    return index;
  }
}

/** A service that a package brought goes on running without us, so it must hear that our files have gone. */
export function isBorrowedService(shape: Declared): boolean {
  return shape.type === 'service' && (!shape.run || shape.keep === true);
}

function hearsOfRemoval(service: Declared, removed: Declared): boolean {
  return isBorrowedService(service) && signalled(removed).includes(service.id);
}

function isInHand({ running, queued, report }: Target): boolean {
  return running !== undefined || queued || report?.state === 'applying';
}

function isUndoing({ operation }: Target): boolean {
  return operation.kind === 'remove' && operation.undoing === true;
}

function stillNeeds(user: Target, removed: Declared): boolean {
  const { kind, shape } = user.operation;
  const names = (version?: Declared): boolean => version?.needs?.some(({ id }) => id === removed.id) ?? false;
  if (kind === 'remove') return isBeingRemoved(user) && names(shape) && !hearsOfRemoval(shape!, removed);
  // A process that has not been replaced yet keeps its files. No more than that, or a successor could wait for itself.
  const runs = shape.type === 'container' || shape.type === 'service';
  return names(shape) || (runs && names(user.previous) && removed.type !== 'container' && removed.type !== 'action');
}

function clash(next: ContainerShape, old: ContainerShape): boolean {
  const sameData = next.mounts?.some((a) => old.mounts?.some((b) => a.source === b.source && (a.data || b.data)));
  const samePort = next.ports?.some((a) => old.ports?.some((b) => a.port === b.port && a.protocol === b.protocol));
  const sameDevice = next.devices?.some((a) => old.devices?.some((b) => a.source === b.source));
  return Boolean(
    sameData || samePort || sameDevice || (next.role === old.role && (next.hostNetwork || old.hostNetwork)),
  );
}

function pathOf(shape: Declared): string | undefined {
  return shape.type === 'file' || shape.type === 'directory' ? shape.path : undefined;
}

function occupies(old: Declared | undefined, path: string): boolean {
  const taken = old && pathOf(old);
  if (!taken) return false;
  return taken === path || taken.startsWith(`${path}/`) || (old.type === 'file' && path.startsWith(`${taken}/`));
}

function foldersAbove(path = ''): string[] {
  return [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));
}
