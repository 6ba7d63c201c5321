// The real engine over a machine, a disk and a clock that exist only in memory.
import sinon from 'sinon';
import { Engine } from '../../../appliers/queues/engine.ts';
import { emptyInventory } from '../../../appliers/queues/inventory.ts';
import { shapeDigest } from '../../../resources/shapes/id.ts';

export const declared = (shape) => ({ ...shape, digest: shapeDigest(shape) });
export const file = (path, more = {}) =>
  declared({ id: `file:${path}`, type: 'file', path, form: 'whole', content: 'a', ...more });
export const pack = (name, more = {}) => declared({ id: `package:${name}`, type: 'package', name, ...more });
export const service = (name, more = {}) => declared({ id: `service:${name}`, type: 'service', name, ...more });
export const container = (name, more = {}) =>
  declared({ id: `container:${name}`, type: 'container', name, role: 'web/app', image: 'web', ...more });
export const needs = (...shapes) => ({ needs: shapes.map(({ id, digest }) => ({ id, digest })) });

export class FakeHost {
  time = detachedClock();
  /** By id, the digest that is in place. */
  machine = new Map();
  /** Every change, in order. */
  done: string[] = [];
  /** By id, how many milliseconds a change takes, and why it fails. */
  slow = new Map();
  broken = new Map();
  reports = {};
  logged: unknown[] = [];
  disk = JSON.stringify(emptyInventory());
  saves = 0;
  diskFull = false;
  ping = (): string | undefined => undefined;
  probe = (): string | undefined => undefined;
  desired = { shapes: [], removals: [] };
  engine!: Engine;
  suspects = {};

  constructor(readonly types = ['file', 'package', 'service', 'container']) {
    this.boot();
  }

  /** Kills the host, if there is one, and starts another from what is on disk. */
  boot() {
    this.engine?.stop();
    this.time.reset();
    this.reports = {};
    this.engine = new Engine({
      appliers: Object.fromEntries(this.types.map((type) => [type, this.applier(type)])),
      inventory: JSON.parse(this.disk),
      save: async (inventory) => {
        const text = JSON.stringify(inventory);
        await this.pause(1);
        if (this.diskFull) throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
        this.disk = text;
        this.saves++;
      },
      clock: {
        now: () => this.time.now,
        after: (delay, act) => {
          const timer = this.time.setTimeout(act, delay);
          return () => this.time.clearTimeout(timer);
        },
      },
      report: (changes) => Object.assign(this.reports, changes),
      ping: async () => this.ping(),
      probe: async () => this.probe(),
      log: (...entry) => this.logged.push(entry),
    });
    if (this.desired.shapes.length > 0) this.engine.declare(this.desired);
  }

  async declare(shapes, removed = [], wait = 1000) {
    this.desired = { shapes, removals: removed.map(({ id }) => ({ id, token: `gone-${id}` })) };
    this.engine.declare(this.desired);
    await this.pass(wait);
  }

  async pass(milliseconds) {
    await this.time.tickAsync(milliseconds);
  }

  state({ id }) {
    return this.reports[id]?.state;
  }

  /** What was changed since the last call. */
  take() {
    return this.done.splice(0);
  }

  private pause(delay) {
    return new Promise((resolve) => this.time.setTimeout(resolve, delay));
  }

  private applier(type) {
    const change = async (item, verb, act) => {
      const { id } = item.shape;
      await item.changing();
      await this.pause(this.slow.get(id) ?? 5);
      this.done.push(`${this.broken.has(id) ? 'fail' : verb} ${id}`);
      if (this.broken.has(id)) return { state: 'failed', message: this.broken.get(id) };
      act();
      return { state: verb === 'remove' ? 'removed' : 'ready', started: true };
    };
    const isRight = ({ shape }) => this.machine.get(shape.id) === shape.digest;
    const each = (act) => (items) => Promise.all(items.map(act));
    return {
      concurrency: type === 'package' ? 1 : 256,
      batch: type === 'package' ? 100 : 1,
      survey: async (items) => items.filter((item) => !isRight(item)).map(({ shape }) => shape.id),
      ensure: each((item) =>
        isRight(item)
          ? { state: 'ready' }
          : change(item, 'ensure', () => this.machine.set(item.shape.id, item.shape.digest)),
      ),
      remove: each((item) => change(item, 'remove', () => this.machine.delete(item.shape.id))),
      signal: (item, signal) => change(item, signal, () => undefined),
      watch: (suspect) => ((this.suspects[type] = suspect), () => undefined),
    };
  }
}

/** A fake clock that leaves the real timers as they are. */
function detachedClock() {
  const clock = sinon.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  clock.restore();
  return clock;
}
