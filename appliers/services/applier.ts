import { setTimeout as pause } from 'node:timers/promises';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ServiceShape } from '../../resources/shapes/shape.ts';
import type { Applier, Result } from '../applier.ts';
import { redactedLines } from '../redact.ts';
import { complaint, eachResult, resultOf, Setback } from '../setback.ts';
import { together } from '../turns.ts';
import { checkService, isServiceName } from './check.ts';
import { authorOf, differing, removeFiles, writeFiles } from './files.ts';
import { continueProcesses, Healths } from './health.ts';
import { History, STEADY } from './history.ts';
import type { ServiceItem, ServiceMemory } from './item.ts';
import type { ServiceManager, ServiceStatus, Verb } from './manager.ts';

/** Both managers call a start a success before the program has done anything. */
const FIRST_MOMENT = 400;

export class ServiceApplier implements Applier<ServiceShape, ServiceMemory> {
  readonly concurrency = 16;
  readonly batch = 1;
  private readonly histories = new Map<string, History>();
  private readonly healths = new Healths();
  private readonly defining = new Set<Promise<void>>();
  private readonly look: (names: string[]) => Promise<Map<string, ServiceStatus>>;
  private readonly reread: (nothing: []) => Promise<void>;

  constructor(private readonly manager: ServiceManager) {
    this.look = together((names) => manager.status(names));
    this.reread = together(() => manager.reread());
  }

  async survey(items: ServiceItem[]): Promise<string[]> {
    const names = items.map(({ shape }) => shape.name).filter(isServiceName);
    const found = names.length > 0 ? await this.look(names).catch(() => undefined) : undefined;
    const well = await Promise.all(
      items.map((item) => this.isWell(item, found?.get(item.shape.name)).catch(() => false)),
    );
    return items.filter((_, index) => !well[index]).map(({ shape }) => shape.id);
  }

  ensure(items: ServiceItem[]): Promise<Result[]> {
    return eachResult(items, (item) => this.apply(item));
  }

  remove(items: ServiceItem[]): Promise<Result[]> {
    return eachResult(items, (item) => this.takeAway(item));
  }

  signal(item: ServiceItem, signal: 'restart' | 'reload'): Promise<Result> {
    return this.apply(item, signal).catch(resultOf);
  }

  forget(id: string): void {
    this.healths.forget(id);
    for (const name of this.histories.keys()) if (shapeId.service(name) === id) this.histories.delete(name);
  }

  watch(suspect: (id?: string) => void): () => void {
    this.healths.changed = suspect;
    const due = new Map<string, NodeJS.Timeout>();
    const stop = this.manager.watch((name) => {
      if (!this.histories.has(name) || due.has(name)) return;
      // Somebody's `restart` looks like a stop at first.
      const notify = () => due.delete(name) && suspect(shapeId.service(name));
      due.set(name, setTimeout(notify, 100));
    });
    return () => {
      stop();
      this.healths.stop();
      due.forEach((timer) => clearTimeout(timer));
    };
  }

  private async isWell({ shape, memory }: ServiceItem, status: ServiceStatus | undefined): Promise<boolean> {
    checkService(shape);
    if (!status?.enabled || status.state === 'Masked' || status.state === 'NotInstalled') return false;
    const history = this.historyOf(shape.name);
    history.observe(status);
    if (shape.run && (await differing(this.manager.render(shape.name, shape.run))).length > 0) return false;
    return (
      shape.state === 'enabled' || (status.state === 'Running' && memory?.stale !== status.run && !history.looping)
    );
  }

  private async apply(item: ServiceItem, signal?: 'restart' | 'reload'): Promise<Result> {
    const { shape } = item;
    const { name } = shape;
    checkService(shape);
    const memory = { ...item.memory };
    const note = (more: ServiceMemory) => item.remember({ ...Object.assign(memory, more) });
    let status = await this.statusOf(name);
    if (status.state === 'Masked') throw this.masked(name);
    const rewritten = await this.define(item, status, note);
    // Whatever made it crash may have been mended.
    if (rewritten || signal || this.historyOf(name).digest !== shape.digest) this.histories.delete(name);
    if (rewritten) status = await this.statusOf(name);
    this.historyOf(name).digest = shape.digest;
    this.historyOf(name).observe(status);
    if (status.state === 'NotInstalled') throw notInstalled(name, status);
    if (!status.enabled) {
      if (!shape.run) await note({ enabled: true });
      await item.changing();
      await this.must('enable', name, status);
      await this.reread([]);
      status = await this.statusOf(name);
      if (!status.enabled) return { state: 'failed', reason: 'NotEnabled', message: `${name} does not stay enabled` };
    }
    const running = status.state === 'Running';
    if (running && !shape.run && memory.started === undefined) await note({ started: false });
    const restart = running && shape.state !== 'enabled' && (memory.stale === status.run || signal === 'restart');
    if (running && signal === 'reload' && status.canReload && !restart) return this.reload(item, status);
    if (shape.state === 'enabled') return { state: 'ready', facts: { readBack: `enabled, ${status.detail}` } };
    if (running && (restart || signal)) return this.start(item, 'restart', status);
    if (running && (this.healths.of(item)?.illness?.restartIn ?? 1) <= 0) {
      await continueProcesses(this.manager, name);
      return this.start(item, 'restart', status);
    }
    if (running) return this.verdict(item, status);
    if (status.state === 'Changing' && !signal && !rewritten) return changing(name, status);
    if (!shape.run && memory.started === undefined) await note({ started: true });
    return this.recover(item, status);
  }

  /** Writes a service of ours, and says whether that changed anything. */
  private async define(item: ServiceItem, status: ServiceStatus, note: (more: ServiceMemory) => Promise<void>) {
    const { name, run } = item.shape;
    if (!run) return false;
    const files = await differing(this.manager.render(name, run));
    if (files.length === 0) {
      // The host may have died between writing and telling.
      if (status.state === 'NotInstalled' || status.outdated) await this.reread([]);
      return status.state === 'NotInstalled';
    }
    const path = this.manager.definitionOf(name);
    if (!item.memory && (await authorOf(path)) === 'another') {
      const message = `${path} is already there, and this mesh did not write it`;
      throw new Setback({ state: 'refused', reason: 'NameTaken', message, fix: 'Move it away.', checkIn: 10_000 });
    }
    const write = async () => {
      await note({ stale: status.state === 'Running' ? status.run : undefined });
      await item.changing();
      await writeFiles(files);
      if (!status.enabled) await this.must('enable', name, status);
    };
    const written: Promise<void> = write().finally(() => this.defining.delete(written));
    this.defining.add(written);
    await written;
    // Reading definitions again is the slowest step, so those that are written together share it.
    while (this.defining.size > 0) await Promise.allSettled(this.defining);
    await this.reread([]);
    return true;
  }

  private async recover(item: ServiceItem, status: ServiceStatus): Promise<Result> {
    const { name } = item.shape;
    const history = this.historyOf(name);
    if (history.looping && status.state === 'Crashed' && history.restingUntil < history.diedAt) history.rest();
    const rest = history.restingUntil - performance.now();
    if (history.looping && status.respawn === 'slowing') return this.failure(item, 'Crashed', history.lastDeath, 5000);
    if (rest > 0) {
      if (status.respawn === 'steady') await this.manager.act('stop', name, status);
      return this.failure(item, history.reason, history.lastDeath, rest);
    }
    if (status.state !== 'Changing' && !history.looping) item.progress(status.state, `starting ${name}`);
    return this.start(item, status.state === 'Stopped' ? 'start' : 'restart', status);
  }

  private async start(item: ServiceItem, verb: 'start' | 'restart', before: ServiceStatus): Promise<Result> {
    const { name, run } = item.shape;
    const history = this.historyOf(name);
    await item.changing();
    const ran = await this.manager.act(verb, name, before);
    if (ran.code === 0 && !run?.oneshot) await pause(FIRST_MOMENT);
    const status = await this.statusOf(name);
    if (status.state === 'Changing') return { ...changing(name, status), started: ran.code === 0 };
    const same = before.state === 'Running' && status.run === before.run;
    if (status.state === 'Running' && !same && (status.restarts === 0 || status.restarts === before.restarts)) {
      history.observe(status);
      await this.healths.of(item)?.started();
      return { ...(await this.verdict(item, status, true)), started: true };
    }
    const refused = ran.code !== 0 && status.state !== 'Crashed';
    const cause = refused ? `did not ${verb}: ${complaint(ran)}` : `ended right after it started: ${status.detail}`;
    history.failedToStart(status.state === 'Stopped' && !refused ? 'Stopped' : 'Crashed', cause);
    const failure = await this.failure(item, history.reason, cause, history.restingUntil - performance.now());
    return { ...failure, started: status.state !== 'Running' || !same };
  }

  private async reload(item: ServiceItem, before: ServiceStatus): Promise<Result> {
    const ran = await this.manager.act('reload', item.shape.name, before);
    if (ran.code !== 0) return this.failure(item, 'ReloadFailed', `did not reload: ${complaint(ran)}`);
    const status = await this.statusOf(item.shape.name);
    return status.state === 'Running' ? this.verdict(item, status) : this.apply(item);
  }

  private async verdict(item: ServiceItem, status: ServiceStatus, started = false): Promise<Result> {
    const history = this.historyOf(item.shape.name);
    // Its service manager may have made the start that got through.
    if (!history.wasUp && (started || history.uptime >= FIRST_MOMENT)) history.deaths = Math.min(history.deaths, 1);
    if (!history.looping || item.shape.run?.oneshot) {
      history.wasUp = true;
      return (await this.healths.trouble(item)) ?? { state: 'ready', facts: { readBack: `enabled, ${status.detail}` } };
    }
    return this.failure(item, 'Crashed', history.lastDeath, (history.wasUp ? STEADY : FIRST_MOMENT) - history.uptime);
  }

  private async takeAway(item: ServiceItem): Promise<Result> {
    const { shape, memory } = item;
    const { name } = shape;
    if (!isServiceName(name)) return { state: 'removed' };
    this.forget(shape.id);
    const status = await this.statusOf(name);
    const author = await authorOf(this.manager.definitionOf(name));
    const ours = author === 'us' || (shape.run !== undefined && memory !== undefined);
    const stop = (ours || memory?.started) && ['Running', 'Changing', 'Crashed'].includes(status.state);
    const disable = (ours || memory?.enabled) && status.enabled;
    if (!ours && !stop && !disable) return { state: 'removed' };
    await item.changing();
    if (disable) await this.must('disable', name, status);
    if (stop) await this.manager.act('stop', name, status);
    const after = await this.statusOf(name);
    if (stop && (after.state === 'Running' || after.state === 'Changing')) {
      return this.failure(item, 'StopFailed', `does not stop: ${after.detail}`);
    }
    if (ours) await removeFiles(this.manager.filesOf(name));
    await this.reread([]);
    if (ours) await this.manager.forget(name);
    return { state: 'removed' };
  }

  private async must(verb: Verb, name: string, status: ServiceStatus): Promise<void> {
    const ran = await this.manager.act(verb, name, status);
    if (ran.code === 0) return;
    throw new Setback({
      state: 'failed',
      reason: 'CommandFailed',
      message: `cannot ${verb} ${name}: ${complaint(ran)}`,
    });
  }

  private async failure({ shape }: ServiceItem, reason: string, cause: string, checkIn?: number): Promise<Result> {
    const logs = redactedLines(await this.manager.lastLog(shape.name), shape.run?.env);
    const again = checkIn === undefined ? {} : { checkIn: Math.max(checkIn, 100) };
    return { state: 'failed', reason, message: `${shape.name} ${cause}`, facts: { logs }, ...again };
  }

  private masked(name: string): Setback {
    const fix = `If the mesh may run it: \`${this.manager.unmask(name)}\``;
    return new Setback({ state: 'failed', reason: 'Masked', message: `${name} is masked on this node`, fix });
  }

  private async statusOf(name: string): Promise<ServiceStatus> {
    return (await this.look([name])).get(name)!;
  }

  private historyOf(name: string): History {
    if (!this.histories.has(name)) this.histories.set(name, new History());
    return this.histories.get(name)!;
  }
}

function changing(name: string, { detail }: ServiceStatus): Result {
  return { state: 'applying', reason: 'Changing', message: `${name} is ${detail}`, checkIn: 300 };
}

function notInstalled(name: string, { detail }: ServiceStatus): Setback {
  const message = `there is no service ${name} (${detail})`;
  return new Setback({ state: 'failed', reason: 'NotInstalled', message, fix: 'Install the package that brings it.' });
}
