import { setTimeout as pause } from 'node:timers/promises';
import { messageOf } from '../../resources/failure.ts';
import type { ContainerShape } from '../../resources/shapes/container.ts';
import type { Applier, Machine, Result } from '../applier.ts';
import { eachResult, resultOf, Setback } from '../setback.ts';
import { pinBridges } from './bridges.ts';
import { create } from './create.ts';
import { noteAnonymous } from './data/anonymous.ts';
import { destroy, passing } from './destroy.ts';
import { followEvents } from './events.ts';
import { factsOf, rememberedFacts } from './facts.ts';
import { type Arrival, fixedAddresses, type Fleet, fleetOf } from './fleet.ts';
import { watchFrozen } from './frozen.ts';
import {
  checkNames,
  type ContainerItem,
  type ContainerMemory,
  fingerprintOf,
  heldClaims,
  isCurrent,
  networkRepair,
  networksOf,
  wantedImage,
} from './identity.ts';
import type { LocalImage, Pull } from './images.ts';
import { type Container, inspectContainers } from './inspect.ts';
import { Life } from './life.ts';
import { completed, isDue, judgeOnce, noteRetry } from './once.ts';
import { isIdle, rest, restartUnhealthy, revive } from './revive.ts';
import { judge, monitorKey } from './verdict.ts';

export class ContainerApplier implements Applier<ContainerShape, ContainerMemory> {
  /** Most of a call is waiting, for a grace period or a first check. Starts have their own, lower limit. */
  readonly concurrency = 64;
  readonly batch = 1;
  /** Ids from events that came before we knew whose they were. */
  private unmatchedEvents: string[] = [];
  private readonly awaited = new WeakSet<Pull>();
  /** The one that it last applied anything to. */
  private fleet?: Fleet;
  private suspect: (id?: string) => void = () => {};

  constructor(private readonly machine: Machine) {}

  async survey(items: ContainerItem[]): Promise<string[]> {
    if (items.length === 0) return [];
    try {
      const fleet = await fleetOf(this.machine);
      for (const { shape, memory } of items) fleet.leases.claim(shape.name, memory?.addresses);
      const names = [...new Set(items.flatMap(({ shape }) => [shape.name, shape.networkOf ?? shape.name]))];
      const found = await inspectContainers(fleet.runtime, names);
      return items.filter((item) => !isWell(fleet, item, found)).map(({ shape }) => shape.id);
    } catch {
      // `ensure` says why nothing could be told.
      return items.map(({ shape }) => shape.id);
    }
  }

  ensure(items: ContainerItem[]): Promise<Result[]> {
    return eachResult(items, (item) => this.apply(item));
  }

  remove(items: ContainerItem[]): Promise<Result[]> {
    return eachResult(items, (item) => this.takeAway(item));
  }

  signal(item: ContainerItem): Promise<Result> {
    return this.apply(item, true).catch(resultOf);
  }

  forget(id: string): void {
    void fleetOf(this.machine).then(
      (fleet) => fleet.lives.forEach(({ shapeId }, name) => shapeId === id && fleet.forget(name)),
      () => {},
    );
  }

  watch(suspect: (id?: string) => void): () => void {
    const stopping = new AbortController();
    this.suspect = suspect;
    void this.follow(stopping.signal);
    const stopLooking = watchFrozen(
      () => this.fleet?.lives.values() ?? [],
      ({ shapeId }) => this.suspect(shapeId),
    );
    return () => {
      this.suspect = () => {};
      stopping.abort();
      stopLooking();
    };
  }

  private async apply(item: ContainerItem, restart = false): Promise<Result> {
    const { shape } = item;
    checkNames(shape, shape.name);
    const fleet = (this.fleet = await fleetOf(this.machine));
    fleet.leases.claim(shape.name, item.memory?.addresses);
    try {
      const result = await this.converge(fleet, item, restart);
      fleet.arriving.delete(shape.name);
      return result;
    } catch (error) {
      const result = resultOf(error);
      if (result.state !== 'applying') fleet.arriving.delete(shape.name);
      const pull = fleet.arriving.get(shape.name)?.pull;
      if (pull && !this.awaited.has(pull)) {
        this.awaited.add(pull);
        void pull.done.then(() => this.wake(fleet, (other) => other.pull === pull));
      }
      const address = item.memory?.addresses[networksOf(shape)[0] ?? ''];
      const wasReady = item.memory?.ready?.digest === shape.digest;
      return { ...result, facts: { ...(address && { address }), wasReady, ...rememberedFacts(item) } };
    }
  }

  private async converge(fleet: Fleet, item: ContainerItem, restart: boolean): Promise<Result> {
    const { shape } = item;
    const arrival = fleet.arriving.get(shape.name);
    if (arrival?.pull?.image === shape.image) {
      const { failure, finished, progress } = arrival.pull;
      if (failure) throw failure;
      if (!finished) throw new Setback({ state: 'applying', reason: 'Pulling', message: progress, checkIn: 1000 });
    }
    const done = completed(item);
    if (done) return { ...done, facts: { ...done.facts, ...rememberedFacts(item) } };
    if (shape.networkOf) fleet.sharers.set(shape.name, { id: shape.id, of: shape.networkOf });
    const image = imageAhead(fleet, item);
    let container = await standing(fleet, item);
    if (container && !fleet.owns(container)) throw nameTaken(fleet, shape.name);
    if (container?.status === 'passing') throw passing(shape.name);
    const repair =
      container && shape.networkOf && !shape.once && networkRepair(container, await fleet.inspect(shape.networkOf));
    let started = true;
    if (!container || !isCurrent(container, shape) || repair === 'create') {
      container = await create(fleet, item, container, await image);
    } else if (restart || repair || (shape.once ? isDue : isIdle)(container, lifeOf(fleet, item, container), item)) {
      started = restart || container.status !== 'paused';
      if (shape.once) await noteRetry(item, container);
      container = await revive(fleet, item, container);
    } else started = false;
    if (!container || container.status === 'passing') throw passing(shape.name);
    if (!fleet.owns(container)) throw nameTaken(fleet, shape.name);
    if (fleet.runtime.name === 'podman') await pinBridges();
    const life = lifeOf(fleet, item, container);
    if (this.unmatchedEvents.includes(life.id)) {
      this.unmatchedEvents = this.unmatchedEvents.filter((id) => id !== life.id);
      this.suspect(shape.id);
    }
    for (const { id, of } of fleet.sharers.values()) if (of === shape.name) this.suspect(id);
    await Promise.all([noteAnonymous(container), fleet.formerAddresses.takeOver(fleet, container)]);
    const facts = await factsOf(fleet, item, container);
    const result = await (shape.once ? judgeOnce : judge)(fleet, item, container, life, () => this.suspect(shape.id));
    if (result.reason === 'CrashLoop') Object.assign(result, await rest(fleet, container, life));
    if (result.reason === 'Unhealthy') Object.assign(result, await restartUnhealthy(fleet, item, container, life));
    return { ...result, facts: { ...result.facts, ...facts }, ...(started && { started }) };
  }

  private async takeAway(item: ContainerItem): Promise<Result> {
    const { name, role } = item.shape;
    const fleet = await fleetOf(this.machine).catch((error: unknown) => {
      if (item.memory || resultOf(error).reason !== 'NoRuntime') throw error;
    });
    if (!fleet) return { state: 'removed' };
    fleet.arriving.delete(name);
    const container = await fleet.inspect(name);
    if (container && fleet.owns(container)) {
      const pull = heldClaims(container).length > 0 && (await successorsPull(fleet, role));
      if (pull) return { state: 'applying', reason: 'Successor', message: `runs on while ${pull}`, checkIn: 250 };
      fleet.leases.claim(name, fixedAddresses(container));
      await item.changing();
      await destroy(fleet, container, async () => {
        if (!fleet.formerAddresses.leave(fleet, container)) return;
        const successor = (await fleet.list(role)).find((it) => it.name !== name && it.status === 'running');
        if (successor) await fleet.formerAddresses.takeOver(fleet, successor, name);
      });
      if (await fleet.inspect(name)) throw passing(name);
    }
    fleet.forget(name);
    fleet.roles.delete(name);
    fleet.sharers.delete(name);
    this.wake(fleet, (other) => other.role === role);
    await fleet.networks.tidy([...fleet.leases.release(name), ...networksOf(item.shape)]);
    return { state: 'removed' };
  }

  private wake(fleet: Fleet, concerns: (arrival: Arrival) => boolean): void {
    for (const arrival of fleet.arriving.values()) if (concerns(arrival)) this.suspect(arrival.id);
  }

  private async follow(signal: AbortSignal): Promise<void> {
    for (let misses = 0, first = true; !signal.aborted; misses++, first = false) {
      try {
        const fleet = await fleetOf(this.machine);
        const opened = () => {
          misses = 0;
          if (!first) this.suspect();
        };
        const happened = (id: string, destroyed = false) => {
          const life = [...fleet.lives.values()].find((one) => one.id === id);
          if (life && destroyed) life.destroyed = true;
          if (life) this.suspect(life.shapeId);
          else this.unmatchedEvents = [...this.unmatchedEvents.slice(-64), id];
        };
        await followEvents(fleet.runtime, { opened, happened }, signal);
      } catch (error) {
        if (misses === 0) this.machine.log('debug', 'no container events yet', { cause: messageOf(error) });
      }
      await pause(Math.min(250 * 2 ** misses, 5000), undefined, { ref: false });
    }
  }
}

/** What has the shape's name. One that is new or was just freed is almost always free, and `run` says if not. */
async function standing(fleet: Fleet, { shape: { name }, memory }: ContainerItem): Promise<Container | undefined> {
  const life = fleet.lives.get(name);
  if (!memory && !life && !fleet.roles.has(name)) return undefined;
  if (life?.ready === false && !life.destroyed) await fleet.starts.lull();
  const found = life?.destroyed ? undefined : await fleet.inspect(name);
  if (!life?.destroyed) return found;
  fleet.forget(name);
  return found?.id === life.id ? undefined : found;
}

/** A container that is about to be replaced has its image looked for while it is being inspected. */
async function imageAhead(fleet: Fleet, item: ContainerItem): Promise<LocalImage | undefined> {
  const { shape } = item;
  const made = fleet.lives.get(shape.name)?.fingerprint;
  return made && made !== fingerprintOf(shape)
    ? fleet.images.find(wantedImage(item)).catch(() => undefined)
    : undefined;
}

function lifeOf(fleet: Fleet, { shape }: ContainerItem, container: Container): Life {
  let life = fleet.lives.get(shape.name);
  if (life?.id !== container.id) {
    fleet.forget(shape.name);
    fleet.lives.set(shape.name, (life = new Life(shape.id, container.id, container)));
  }
  life.observe(container);
  return life;
}

function isWell(fleet: Fleet, item: ContainerItem, found: Map<string, Container>): boolean {
  if (item.shape.once) return completed(item) !== undefined;
  const container = found.get(item.shape.name);
  if (container?.status !== 'running' || !fleet.owns(container) || !isCurrent(container, item.shape)) return false;
  if (item.shape.networkOf && networkRepair(container, found.get(item.shape.networkOf))) return false;
  const { monitor, ready, crashes } = lifeOf(fleet, item, container);
  if (!ready || crashes > 1) return false;
  return monitor
    ? monitor.of === monitorKey(item, container) && monitor.checks.verdict === 'healthy'
    : !item.shape.health;
}

/** A successor that came in the same declaration gets a moment to find out whether its image is here. */
async function successorsPull(fleet: Fleet, role: string): Promise<string | undefined> {
  const successors = () => [...fleet.arriving.values()].filter((arrival) => arrival.role === role);
  for (let waited = 0; waited < 5000 && successors().some(({ looking }) => looking); waited += 10) await pause(10);
  return successors().find(({ pull }) => pull && !pull.finished)?.pull?.progress;
}

function nameTaken({ runtime }: Fleet, name: string): Setback {
  return new Setback({
    state: 'refused',
    reason: 'NameTaken',
    message: `a container named ${name} is already there, and this mesh did not make it`,
    fix: `Rename it with \`${runtime.name} rename ${name} ${name}-old\`, or remove it.`,
    checkIn: 10_000,
  });
}
