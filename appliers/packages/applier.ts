import type { PackageShape } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Result } from '../applier.ts';
import { resultOf, Setback } from '../setback.ts';
import type { Installed, PackageManager, Plan } from './manager.ts';

export interface PackageMemory {
  /** What the run that installed it added. Empty where we installed nothing. */
  brought: string[];
  /** That run has not been seen to its end. */
  unfinished?: boolean;
}

type PackageItem = Item<PackageShape, PackageMemory>;

export class PackageApplier implements Applier<PackageShape, PackageMemory> {
  readonly concurrency = 1;
  readonly batch = 500;
  /** One of these never goes as another's dependency. */
  private readonly declared = new Set<string>();

  constructor(private readonly manager: PackageManager) {}

  async survey(items: PackageItem[]): Promise<string[]> {
    if (items.length === 0) return [];
    for (const name of namesOf(items)) this.declared.add(name);
    const installed = await this.read(items).catch(() => undefined);
    const well = ({ shape, memory }: PackageItem) =>
      installed && readBack(shape.name, installed) && !memory?.unfinished;
    return items.filter((item) => !well(item)).map(({ shape }) => shape.id);
  }

  async ensure(items: PackageItem[]): Promise<Result[]> {
    const valid = items.filter(({ shape }) => this.manager.names.test(shape.name));
    const round: Round = { troubles: new Map(), planned: new Map(), before: new Map(), refreshed: false };
    for (const { shape, memory } of valid) {
      this.declared.add(shape.name);
      if (memory) round.before.set(shape.name, memory);
      if (memory?.unfinished) round.planned.set(shape.name, memory.brought);
    }
    let installed: Installed = { versions: new Map(), providers: new Map() };
    try {
      if (valid.length > 0) installed = await this.read(valid);
      const missing = () => valid.filter(({ shape }) => !readBack(shape.name, installed));
      if (missing().length > 0 || round.planned.size > 0) {
        await this.manager.recover?.(round.planned.size > 0, [...new Set([...round.planned.values()].flat())]);
        if (round.planned.size > 0) installed = await this.read(valid);
        await this.install(missing(), installed, round);
        installed = await this.read(valid);
        await this.finish(valid, round);
      }
    } catch (error) {
      for (const name of namesOf(valid)) round.troubles.set(name, resultOf(error));
    }
    return items.map((item) => {
      const { name } = item.shape;
      if (!valid.includes(item)) return badName(name);
      const found = readBack(name, installed);
      if (found && !round.planned.has(name)) return { state: 'ready', facts: { readBack: found } };
      return explain(`install ${name}`, round.troubles.get(name));
    });
  }

  async remove(items: PackageItem[]): Promise<Result[]> {
    for (const name of namesOf(items)) this.declared.delete(name);
    const ours = items.filter(({ shape, memory }) => memory?.brought.length && this.manager.names.test(shape.name));
    if (ours.length === 0) return items.map(() => ({ state: 'removed' }));
    try {
      const { providers } = await this.read(ours);
      const brought = [...new Set(ours.flatMap(({ memory }) => memory?.brought ?? []))];
      const spare = brought.filter((name) => !this.declared.has(name));
      const requested = namesOf(ours);
      const names = requested.map((name) => providers.get(name) ?? name);
      await Promise.all(ours.map((item) => item.changing()));
      await this.manager.recover?.(
        ours.some(({ memory }) => memory?.unfinished),
        [],
      );
      await this.manager.remove({
        requested,
        names: names.filter((name) => spare.includes(name)),
        brought: spare,
        declared: [...this.declared],
      });
      const { versions } = await this.read(ours);
      return items.map((item) => {
        const stays = ours.includes(item) && versions.has(item.shape.name);
        return {
          state: 'removed',
          ...(stays && { message: `${item.shape.name} stays, since another package needs it` }),
        };
      });
    } catch (error) {
      const failure = (item: PackageItem) => explain(`remove ${item.shape.name}`, resultOf(error));
      return items.map((item) => (ours.includes(item) ? failure(item) : { state: 'removed' }));
    }
  }

  /** All in one run. If that fails, each half is tried, so that a bad one fails alone. */
  private async install(items: PackageItem[], installed: Installed, round: Round): Promise<void> {
    if (items.length === 0) return;
    const names = namesOf(items);
    try {
      const plan = await this.manager.plan(names, installed);
      if (plan.disturbs.length > 0) throw this.disturbance(plan);
      await Promise.all(
        items.map(async (item) => {
          const { name } = item.shape;
          const brought = [...new Set([...(round.planned.get(name) ?? item.memory?.brought ?? []), ...plan.adds])];
          round.planned.set(name, brought);
          await item.remember({ brought, unfinished: true });
          await item.changing();
          item.progress('Installing', `installing ${names.join(', ')}`);
        }),
      );
      await this.manager.install(names);
    } catch (error) {
      const trouble = resultOf(error);
      for (const name of names) round.troubles.set(name, trouble);
      if (trouble.reason === 'Locked') return;
      if (!round.refreshed && (trouble.reason === 'NotFound' || trouble.reason === 'DownloadFailed')) {
        round.refreshed = true;
        for (const item of items) item.progress('Refreshing', 'fetching the package index');
        const stale = await this.manager.refresh().then(() => undefined, resultOf);
        if (stale?.reason === 'Locked') return names.forEach((name) => round.troubles.set(name, stale));
        await this.install(items, await this.read(items), round);
        if (stale) for (const name of names) round.troubles.set(name, withStaleIndex(round.troubles.get(name)!, stale));
      } else if (items.length > 1) {
        const middle = Math.ceil(items.length / 2);
        for (const half of [items.slice(0, middle), items.slice(middle)]) {
          const now = await this.read(half);
          const missing = half.filter(({ shape }) => !readBack(shape.name, now));
          await this.install(missing, now, round);
        }
      }
    }
  }

  /** A run that never got the lock added nothing, and what somebody else installs meanwhile is theirs. */
  private async finish(items: PackageItem[], round: Round): Promise<void> {
    const planned = [...new Set([...round.planned.values()].flat())];
    const locked = (name: string) => round.troubles.get(name)?.reason === 'Locked';
    const touched = items.filter(({ shape }) => round.planned.has(shape.name));
    if (touched.some(({ shape }) => !locked(shape.name))) await this.manager.disableServices?.(planned);
    await Promise.all(
      touched.map(async (item) => {
        const { name } = item.shape;
        if (locked(name)) return item.remember(round.before.get(name) ?? { brought: [] });
        await item.remember({ brought: round.planned.get(name) ?? [] });
        round.planned.delete(name);
      }),
    );
  }

  private async read(items: PackageItem[]): Promise<Installed> {
    return this.manager.installed(namesOf(items).filter((name) => this.manager.names.test(name))).catch((error) => {
      const message = `the list of installed packages cannot be read: ${resultOf(error).message}`;
      throw new Setback({ state: 'unknown', reason: 'ManagerUnreachable', message });
    });
  }

  private disturbance({ disturbs }: Plan): Setback {
    return new Setback({
      state: 'failed',
      reason: 'WouldDisturb',
      message: `that would upgrade or remove ${disturbs.join(', ')}`,
      fix: `Bring the node up to date with \`${this.manager.upgrade}\`, or install the package there yourself.`,
    });
  }
}

/** One call of `ensure`. Maps are by name. */
interface Round {
  troubles: Map<string, Result>;
  /** Of each install that has begun and is not finished: what it adds. */
  planned: Map<string, string[]>;
  /** What was remembered when the call began. */
  before: Map<string, PackageMemory>;
  refreshed: boolean;
}

function namesOf(items: PackageItem[]): string[] {
  return items.map(({ shape }) => shape.name);
}

function readBack(name: string, { versions, providers }: Installed): string | undefined {
  return versions.get(name) ?? (providers.has(name) ? `provided by ${providers.get(name)}` : undefined);
}

function badName(name: string): Result {
  return { state: 'refused', reason: 'BadName', message: `${JSON.stringify(name)} is not a name for a package` };
}

function explain(attempt: string, trouble: Result | undefined): Result {
  if (!trouble) return { state: 'failed', reason: 'NotInstalled', message: `the run to ${attempt} did not bring it` };
  if (trouble.reason === 'Locked') {
    const message = `waiting for another package manager to finish: ${trouble.message}`;
    return { state: 'applying', reason: 'Locked', message, fix: trouble.fix, checkIn: 2000 };
  }
  const fix = trouble.reason === 'NotFound' ? 'Check its name for this OS: each may have its own.' : undefined;
  return { fix, ...trouble, message: `cannot ${attempt}: ${trouble.message}` };
}

function withStaleIndex(trouble: Result, stale: Result): Result {
  if (trouble.reason !== 'NotFound' && trouble.reason !== 'DownloadFailed') return trouble;
  const fix = stale.fix ?? "Check that this node reaches its package mirror, and the package's name.";
  return { ...trouble, message: `${trouble.message}; and the index was not refreshed: ${stale.message}`, fix };
}
