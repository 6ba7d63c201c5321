import assert from 'node:assert/strict';
import { seats } from '../../resources/records/seat.ts';

/** What must hold after every step, judged from what happens on the machines. */
export class Watchman {
  /** By node and assignment, how many more containers may be made. */
  #allowance = new Map();
  #secrets = new Map();
  #holders = new Map();

  /** An edit of its own allows a new container, and going back from it. */
  allow(nodes, assignments, count = 2) {
    for (const key of nodes.flatMap((node) => assignments.map((assignment) => `${assignment} on ${node}`))) {
      this.#allowance.set(key, (this.#allowance.get(key) ?? 0) + count);
    }
  }

  /** The mesh has come to rest, so no earlier edit explains a later restart. */
  rested() {
    this.#allowance.clear();
  }

  changed(machine, verb, shape) {
    if (verb === 'remove') assert(!shape.path?.startsWith('/var/lib/mesh/data/'), `data was removed: ${shape.id}`);
    if (shape.type === 'action') assert(!/purge/.test(shape.id), `a purge was run: ${shape.id}`);
    if (shape.type !== 'container' || verb === 'remove') return;

    const [id] = shape.role.split('/');
    const key = `${id} on ${machine.node}`;
    assert(this.#allowance.get(key) > 0, `${key} was started again without a change of its own (${verb} ${shape.id})`);
    this.#allowance.set(key, this.#allowance.get(key) - 1);

    for (const { source } of shape.mounts?.filter(({ data }) => data) ?? []) {
      const users = [...machine.things.values()].filter(({ mounts }) =>
        mounts?.some((mount) => mount.source === source),
      );
      assert.equal(users.length, 1, `two containers are on ${source}`);
    }
    for (const name of ['KEY', 'DB_PASSWORD', 'POSTGRES_PASSWORD']) {
      const secret = shape.env?.[name]?.plain;
      if (secret === undefined) continue;
      assert.equal(secret, this.#secrets.get(`${id} ${name}`) ?? secret, `the secret ${name} of ${id} changed`);
      this.#secrets.set(`${id} ${name}`, secret);
    }
  }

  /** One record a seat makes two holders impossible, so what is checked is that a standing holder is never displaced. */
  checkSeats(state) {
    const now = new Map(state.list(seats).map(({ key, value }) => [key, value]));
    for (const [key, seat] of now) {
      const before = this.#holders.get(key)?.holder.instance;
      assert(!seat.refused.includes(seat.holder.instance), `the holder of ${key} is also refused it`);
      assert(!before || !seat.refused.includes(before), `${before} lost ${key} while it still asked for it`);
    }
    this.#holders = now;
  }
}
