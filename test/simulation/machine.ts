import { fingerprintOf } from '../../appliers/container/identity.ts';
import { Engine } from '../../appliers/queues/engine.ts';
import { emptyInventory } from '../../appliers/queues/inventory.ts';
import { digestOf } from '../../resources/digest.ts';
import { DATA_MISSING } from '../../resources/shapes/report.ts';
import { shapeTypes } from '../../resources/shapes/shape.ts';
import { whyRefused } from '../../runtime/host/desired.ts';

let made = 0;

/** The real host engine over a machine that is only a map of what is on it. Each change waits for its turn. */
export class Machine {
  /** By id, the shape that is in place. */
  things = new Map();
  /** By path, what is in each data directory: a number that no other directory ever has. */
  contents = new Map();
  /** By the folder of an id, the copy that it is marked as. */
  marks = new Map();
  /** What an applier, a save or a timer is waiting to do. */
  turns = [];
  timers = new Set();
  received;
  engine;
  #saved = emptyInventory();
  #suspect = {};

  /** `world` has `now`, `mesh`, `changed(machine, verb, shape)` and `reported(machine, changes)`. */
  constructor(node, world) {
    this.node = node;
    this.world = world;
    this.boot();
  }

  /** Kills the host, if there is one, and starts another from what is on disk. */
  boot() {
    this.engine?.stop();
    const [turns, timers] = [(this.turns = []), (this.timers = new Set())];
    const turn = (act) => new Promise((resolve) => turns.push(() => resolve(act())));
    this.engine = new Engine({
      appliers: Object.fromEntries(shapeTypes.map((type) => [type, this.#applier(type, turn)])),
      inventory: JSON.parse(JSON.stringify(this.#saved)),
      save: (inventory) => turn(() => void (this.#saved = JSON.parse(JSON.stringify(inventory)))),
      clock: {
        now: () => this.world.now,
        after: (delay, act) => {
          const timer = { at: this.world.now + delay, act };
          timers.add(timer);
          return () => timers.delete(timer);
        },
      },
      report: (changes) => this.world.reported(this, changes),
      ping: async () => undefined,
      probe: async () => undefined,
      log: () => undefined,
    });
    if (this.received) this.engine.declare(this.received.declaration);
  }

  /** It comes back with an empty disk. */
  reinstall() {
    for (const kept of [this.things, this.contents, this.marks]) kept.clear();
    [this.#saved, this.received] = [emptyInventory(), undefined];
    this.boot();
  }

  receive(declaration) {
    if (whyRefused(declaration, { mesh: this.world.mesh, node: this.node, token: 'joined' }, this.received)) return;
    this.received = { declaration, token: 'joined' };
    this.engine.declare(declaration);
  }

  /** Somebody removes it by hand. */
  lose(id) {
    const { type } = this.things.get(id);
    this.things.delete(id);
    this.#suspect[type](id);
  }

  #applier(type, turn) {
    const inPlace = (shape) => this.things.has(shape.id) && versionOf(this.things.get(shape.id)) === versionOf(shape);
    const ensure = async (item) => {
      const { shape } = item;
      if (
        shape.type === 'directory' &&
        shape.data?.expect === 'marked' &&
        this.marks.get(shape.path) !== shape.data.copy
      )
        return { state: 'held', reason: DATA_MISSING, message: `has none: ${shape.path} is gone` };
      const started = !inPlace(shape);
      if (started) {
        await item.changing();
        await turn(() => {
          this.things.set(shape.id, shape);
          if (type === 'directory' && shape.data) this.marks.set(shape.path, shape.data.copy);
          if (shape.initial && !this.contents.has(shape.path)) this.contents.set(shape.path, ++made);
          this.world.changed(this, 'ensure', shape);
        });
      }
      this.things.set(shape.id, shape);
      if (type !== 'container') return { state: 'ready', started };
      if (shape.image === 'broken')
        return { state: 'failed', started, reason: 'CrashLoop', message: 'it exits at once' };
      const [high, low] = Buffer.from(digestOf(shape.id), 'hex');
      return { state: 'ready', started, facts: { wasReady: true, address: `10.210.${high}.${low}` } };
    };
    const remove = ({ shape }) =>
      turn(() => {
        this.things.delete(shape.id);
        this.world.changed(this, 'remove', shape);
        return { state: 'removed' };
      });
    return {
      concurrency: 4,
      batch: type === 'container' ? 1 : 20,
      survey: async (items) => items.filter(({ shape }) => !inPlace(shape)).map(({ shape }) => shape.id),
      ensure: (items) => Promise.all(items.map(ensure)),
      remove: (items) => Promise.all(items.map(remove)),
      signal: ({ shape }, signal) => turn(() => (this.world.changed(this, signal, shape), { state: 'ready' })),
      watch: (suspect) => ((this.#suspect[type] = suspect), () => undefined),
    };
  }
}

function versionOf(shape) {
  return shape.type === 'container' ? fingerprintOf(shape) : shape.digest;
}
