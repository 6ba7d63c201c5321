import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { equal } from '../../resources/digest.ts';
import { Failure } from '../../resources/failure.ts';
import type { FileShape } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Machine, Result } from '../applier.ts';
import { restoreLabel } from '../selinux.ts';
import { lastLines, run } from '../program.ts';
import { isPrivileged } from './accounts.ts';
import { conflictOf } from './conflict.ts';
import { ABSENT, digestOfContent, statOnly, isFile, isSame, look, octal, put, type Thing } from './disk.ts';
import { Originals, type Part } from './originals.ts';
import type { Parents } from './parents.ts';
import { isShared, placeOf, type Plan, planOf, withoutPart } from './plan.ts';
import { isNewerOriginal, RESOLV_CONF } from './resolv-conf.ts';
import { commandBelow } from './spawn.ts';
import { Watcher } from './watcher.ts';

/** Of a whole file or link. Where something was there, `Originals` has it. */
interface Memory {
  wasAbsent: boolean;
}

type FileItem = Item<FileShape, Memory>;

/** Milliseconds for a writer to finish. One who has emptied a shared file gets longer, or would lose its lines. */
const SETTLE = { any: 5, rewriting: 500 };

export class FileApplier implements Applier<FileShape, Memory> {
  // Files in flight together share their syncs, and a slow validator or fetch holds up no other.
  readonly concurrency = 256;
  readonly batch = 1;
  readonly #machine: Machine;
  readonly #parents: Parents;
  readonly #originals: Originals;
  readonly #watcher = new Watcher();
  readonly #turns = new Map<string, Promise<unknown>>();
  /** The shapes that were last read back as right. */
  readonly #right = new Map<string, FileShape>();

  constructor(machine: Machine, parents: Parents) {
    [this.#machine, this.#parents, this.#originals] = [machine, parents, new Originals(machine.stateFolder)];
  }

  async survey(items: FileItem[]): Promise<string[]> {
    const drifted: string[] = [];
    for (const { shape } of items) if (!(await this.#isRight(shape))) drifted.push(shape.id);
    return drifted;
  }

  ensure(items: FileItem[]): Promise<Result[]> {
    return Promise.all(items.map((item) => this.#inTurn(item.shape, () => this.#ensure(item))));
  }

  remove(items: FileItem[]): Promise<Result[]> {
    return Promise.all(items.map((item) => this.#inTurn(item.shape, () => this.#remove(item))));
  }

  async conflict({ shape, memory }: FileItem): Promise<string | undefined> {
    if (!isShared(shape) && (memory ?? this.#originals.get(shape.path))) return undefined;
    const part = this.#partOf(shape);
    const plan = await planOf(this.#machine, shape, part);
    this.#follow(shape);
    return conflictOf(shape, plan, Object.keys(part?.keys ?? {}));
  }

  forget(id: string): void {
    this.#watcher.forget(id);
    this.#right.delete(id);
  }

  watch(suspect: (id?: string) => void): () => void {
    const pending = new Set<string>();
    const check = async (id: string, mayWait: boolean): Promise<void> => {
      const shape = this.#right.get(id);
      if (shape && mayWait && isShared(shape) && isEmpty(this.#machine.root + shape.path)) {
        return void setTimeout(() => void check(id, false), SETTLE.rewriting).unref();
      }
      pending.delete(id);
      if (!shape || !(await this.#isRight(shape))) suspect(id);
    };
    return this.#watcher.listen((id) => {
      if (!pending.has(id)) setTimeout(() => void check(id, true), SETTLE.any).unref();
      pending.add(id);
    });
  }

  async #ensure(item: FileItem): Promise<Result> {
    const { shape } = item;
    this.#right.delete(shape.id);
    try {
      const plan = await planOf(this.#machine, shape, this.#partOf(shape));
      const changes = !isSame(plan.found, plan.wanted);
      if (changes) await this.#parents.holding(plan.path, () => this.#replace(item, plan));
      else await this.#keepOriginal(item, plan);
      await this.#releaseKeys(shape, plan);
      const found = statOnly(plan.path);
      if (!isSame(found, plan.wanted)) throw new Failure(`${shape.path} was changed again as soon as it was written`);
      this.#right.set(shape.id, shape);
      return { state: 'ready', facts: { readBack: readBack(shape, found) } };
    } finally {
      this.#follow(shape);
    }
  }

  async #replace(item: FileItem, plan: Plan): Promise<void> {
    const { shape } = item;
    await put(plan.path, plan.wanted, async (candidate) => {
      if (shape.validate) await validate(commandBelow(this.#machine.root, shape.validate), candidate, shape.path);
      await Promise.all([this.#keepOriginal(item, plan), isEquivalent(shape, plan.found) || item.changing()]);
      // Whoever wrote in between would lose what they wrote.
      if (!isSame(statOnly(plan.path), plan.found))
        throw new Failure(`${shape.path} is being changed by something else`);
    });
    await restoreLabel(this.#machine.root, plan.path);
  }

  async #keepOriginal(item: FileItem, { found, part }: Plan): Promise<void> {
    const { id, path } = item.shape;
    if (!part && item.memory)
      return isNewerOriginal(path, found) ? this.#originals.save(path, { thing: found }) : undefined;
    const original = this.#originals.get(path);
    if (part) {
      if (equal(original?.parts?.[id], part)) return;
      return this.#originals.save(path, { thing: original?.thing ?? found, parts: { ...original?.parts, [id]: part } });
    }
    if (!original && found.kind !== 'absent') {
      await this.#originals.save(path, { thing: found.kind === 'large' ? look(found.source) : found });
    }
    await item.remember({ wasAbsent: !original && found.kind === 'absent' });
  }

  /** A key that the shape no longer sets has had its value back, and is the operator's again. */
  async #releaseKeys(shape: FileShape, { part }: Plan): Promise<void> {
    if (shape.form !== 'json' || Object.keys(part!.keys!).every((key) => key in shape.keys)) return;
    const original = this.#originals.get(shape.path)!;
    const keys = Object.fromEntries(Object.entries(part!.keys!).filter(([key]) => key in shape.keys));
    await this.#originals.save(shape.path, {
      ...original,
      parts: { ...original.parts, [shape.id]: { ...part, keys } },
    });
  }

  async #remove(item: FileItem): Promise<Result> {
    const { shape, memory } = item;
    this.forget(shape.id);
    const original = this.#originals.get(shape.path);
    const { [shape.id]: part, ...parts } = original?.parts ?? {};
    // With nothing on record, it was never written or has been put back already.
    if (isShared(shape) ? !part : !original && !memory?.wasAbsent) return { state: 'removed' };
    const path = placeOf(this.#machine, shape);
    const found = isShared(shape) ? look(path) : statOnly(path);
    const wanted = isShared(shape) ? withoutPart(found, shape.path, shape.id, original!) : (original?.thing ?? ABSENT);
    if (!isSame(found, wanted)) {
      await item.changing();
      await this.#parents.holding(path, () =>
        put(path, wanted, async () => {
          if (!isSame(statOnly(path), found)) throw new Failure(`${shape.path} is being changed by something else`);
        }),
      );
      await restoreLabel(this.#machine.root, path);
    }
    if (Object.keys(parts).length > 0) await this.#originals.save(shape.path, { ...original!, parts });
    else if (original) await this.#originals.drop(shape.path);
    await this.#parents.tidy(dirname(path));
    return { state: 'removed' };
  }

  async #isRight(shape: FileShape): Promise<boolean> {
    try {
      // What has drifted is fetched by the repair, and not by the look.
      const machine = { ...this.#machine, cached: () => Promise.reject(new Error()) };
      const { found, wanted } = await planOf(machine, shape, this.#partOf(shape));
      if (this.#right.has(shape.id)) this.#follow(shape);
      return isSame(found, wanted);
    } catch {
      return false;
    }
  }

  #partOf(shape: FileShape): Part | undefined {
    return isShared(shape) ? this.#originals.get(shape.path)?.parts?.[shape.id] : undefined;
  }

  #follow(shape: FileShape): void {
    const [path, place] = [this.#machine.root + shape.path, placeOf(this.#machine, shape)];
    const mayBeMounted = isShared(shape) || shape.path === RESOLV_CONF;
    this.#watcher.follow(shape.id, [path, place], mayBeMounted ? place : undefined);
  }

  /** Shapes that share a file take turns at it. */
  #inTurn({ path }: FileShape, work: () => Promise<Result>): Promise<Result> {
    const done = (this.#turns.get(path) ?? Promise.resolve()).then(work).catch(explained);
    const turn: Promise<unknown> = done
      .catch(() => undefined)
      .then(() => this.#turns.get(path) === turn && this.#turns.delete(path));
    this.#turns.set(path, turn);
    return done;
  }
}

function isEquivalent(shape: FileShape, found: Thing): boolean {
  return (
    shape.form === 'whole' && !!shape.equivalentTo && isFile(found) && digestOfContent(found) === shape.equivalentTo
  );
}

async function validate(command: string[], candidate: string, path: string): Promise<void> {
  const { code, stdout, stderr, timedOut } = await run(command.map((word) => (word === '{}' ? candidate : word)));
  if (code === 0) return;
  const logs = lastLines(`${stdout}\n${stderr}`.replaceAll(candidate, path));
  const cause = timedOut ? 'it timed out' : (logs.at(-1) ?? `it exited with ${code}`);
  throw Object.assign(new Failure(`${command[0]} rejects the new ${path}, so nothing was replaced: ${cause}`), {
    reason: 'Invalid',
    logs,
  });
}

function explained(error: unknown): Result {
  const { reason, message, fix, logs } = error as Failure & { reason?: string; logs?: string[] };
  if (reason === undefined) throw error;
  return { state: 'failed', reason, message, fix, facts: logs && { logs } };
}

function readBack(shape: FileShape, found: Thing): string {
  if (!isFile(found)) return found.kind === 'link' ? `a link to ${found.target}` : 'absent';
  const owner =
    shape.owner === undefined
      ? ''
      : isPrivileged()
        ? `, owner ${found.uid}:${found.gid}`
        : ', owner not set: no privilege';
  return `mode ${octal(found.mode)}${owner}`;
}

function isEmpty(path: string): boolean {
  try {
    return statSync(path).size === 0;
  } catch {
    return true;
  }
}
