import { chmodSync, chownSync, mkdirSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../resources/failure.ts';
import { DATA_MISSING } from '../../resources/shapes/report.ts';
import type { DataIdentity, DirectoryShape } from '../../resources/shapes/shape.ts';
import type { Applier, Item, Machine, Result } from '../applier.ts';
import { type Ids, ownerIds } from './accounts.ts';
import { examine, type Remembered, writeMark } from './data.ts';
import { octal, syncFolder } from './disk.ts';
import type { Parents } from './parents.ts';
import type { Containers } from './perform.ts';
import { Watcher } from './watcher.ts';

type Access = Ids & { mode?: number };

interface Memory {
  made?: true;
  /** It has been made, and its mode and owner are not set yet. */
  unfinished?: true;
  /** Of one that was there, and that we changed. */
  before?: Access;
  data?: Remembered;
}

type DirectoryItem = Item<DirectoryShape, Memory>;

/** Makes directories. It deletes only one that it made, and only when that is empty. */
export class DirectoryApplier implements Applier<DirectoryShape, Memory> {
  readonly concurrency = 256;
  readonly batch = 1;
  readonly #machine: Machine;
  readonly #root: string;
  readonly #containers: Pick<Containers, 'stopUsersOf'>;
  readonly #parents: Parents;
  readonly #watcher = new Watcher();

  constructor(machine: Machine, parents: Parents, containers: Pick<Containers, 'stopUsersOf'>) {
    [this.#machine, this.#root, this.#parents, this.#containers] = [machine, machine.root, parents, containers];
  }

  async survey(items: DirectoryItem[]): Promise<string[]> {
    const drifted: string[] = [];
    for (const { shape, memory } of items) {
      const found = statSync(this.#root + shape.path, { throwIfNoEntry: false });
      const finding = shape.data && examine(this.#machine, shape.path, shape.data, memory?.data);
      const doubtful = finding && ('missing' in finding || finding.stale);
      if (doubtful || !found?.isDirectory() || !hasAccess(found, await accessOf(shape, memory?.unfinished)))
        drifted.push(shape.id);
    }
    return drifted;
  }

  ensure(items: DirectoryItem[]): Promise<Result[]> {
    const follow = ({ shape: { id, path, data }, memory }: DirectoryItem): void => {
      const paths = [path, ...(data?.paths ?? [])].map((it) => this.#root + it);
      // The first thing that a program writes there is data.
      this.#watcher.follow(id, paths, data && !memory?.data ? paths[0] : undefined);
    };
    const ensure = (item: DirectoryItem): Promise<Result> =>
      item.shape.data ? this.#ensureData(item, item.shape.data) : this.#ensure(item);
    return Promise.all(items.map((item) => ensure(item).finally(() => follow(item))));
  }

  remove(items: DirectoryItem[]): Promise<Result[]> {
    return Promise.all(items.map((item) => this.#remove(item)));
  }

  forget(id: string): void {
    this.#watcher.forget(id);
  }

  watch(suspect: (id?: string) => void): () => void {
    return this.#watcher.listen(suspect);
  }

  async #ensureData(item: DirectoryItem, data: DataIdentity): Promise<Result> {
    const { path } = item.shape;
    const remembered = item.memory?.data;
    const finding = examine(this.#machine, path, data, remembered);
    if ('missing' in finding) {
      // A runtime starts its containers at boot without asking, also on the bare mount point of a disk.
      await this.#containers.stopUsersOf([path, ...data.paths]).catch((error: unknown) => {
        this.#machine.log('warn', 'cannot stop what uses missing data', { path, cause: messageOf(error) });
      });
      return { state: 'held', reason: DATA_MISSING, message: finding.missing, fix: finding.fix, checkIn: 5000 };
    }
    const result = await this.#ensure(item);
    if (result.state !== 'ready' || !finding.mark) return result;
    if (finding.stale) await item.remember({ ...item.memory, data: await writeMark(this.#root + path, finding.mark) });
    // No event tells of a disk that is unmounted.
    const elsewhere = Object.values(finding.mark.folders).some(({ mount }) => mount !== '/');
    return { ...result, facts: { ...result.facts, marked: true }, checkIn: elsewhere ? 15_000 : undefined };
  }

  async #ensure(item: DirectoryItem): Promise<Result> {
    const { shape } = item;
    const path = this.#root + shape.path;
    const found = statSync(path, { throwIfNoEntry: false });
    if (found && !found.isDirectory()) {
      return {
        state: 'failed',
        reason: 'NotADirectory',
        message: `${shape.path} is not a directory`,
        fix: 'Move it away on the node.',
      };
    }
    if (shape.existing) {
      if (found) return { state: 'ready', facts: { readBack: 'it exists' } };
      return {
        state: 'failed',
        reason: 'Missing',
        message: `${shape.path} does not exist`,
        fix: 'Create or mount it on the node.',
        checkIn: 5000,
      };
    }
    const isNew = !found || item.memory?.unfinished === true || this.#parents.has(path);
    const access = await accessOf(shape, isNew);
    if (isNew) {
      const data = item.memory?.data;
      await Promise.all([item.remember({ made: true, unfinished: true, data }), item.changing()]);
      await this.#parents.holding(path, async () => {
        mkdirSync(path, { recursive: true, mode: 0o700 });
        setAccess(path, access);
      });
      await Promise.all([syncFolder(dirname(path)), this.#parents.release(path), item.remember({ made: true, data })]);
    } else if (!hasAccess(found, access)) {
      const before = { mode: found.mode & 0o7777, uid: found.uid, gid: found.gid };
      await Promise.all([item.remember(item.memory ?? { before }), item.changing()]);
      setAccess(path, access);
    }
    const after = statSync(path);
    if (!hasAccess(after, access))
      return { state: 'failed', reason: 'NotApplied', message: `${shape.path} does not keep its mode and owner` };
    return { state: 'ready', facts: { readBack: shape.initial ? 'it exists' : `mode ${octal(after.mode & 0o7777)}` } };
  }

  async #remove(item: DirectoryItem): Promise<Result> {
    const { shape, memory } = item;
    const path = this.#root + shape.path;
    this.forget(shape.id);
    const found = statSync(path, { throwIfNoEntry: false });
    if (!memory || shape.existing || (found && !found.isDirectory())) return { state: 'removed' };
    await item.changing();
    if (memory.made) await this.#parents.take(path);
    else if (found && memory.before && !hasAccess(found, memory.before)) setAccess(path, memory.before);
    return { state: 'removed' };
  }
}

async function accessOf({ mode, owner, initial, existing }: DirectoryShape, isNew = false): Promise<Access> {
  if (existing || (initial && !isNew)) return {};
  return { mode: mode === undefined ? (isNew ? 0o755 : undefined) : parseInt(mode, 8), ...(await ownerIds(owner)) };
}

function hasAccess(found: Stats, { mode, uid = found.uid, gid = found.gid }: Access): boolean {
  return (mode === undefined || (found.mode & 0o7777) === mode) && found.uid === uid && found.gid === gid;
}

function setAccess(path: string, { mode, uid = -1, gid = -1 }: Access): void {
  if (uid !== -1 || gid !== -1) chownSync(path, uid, gid);
  if (mode !== undefined) chmodSync(path, mode);
}
