import assert from 'node:assert/strict';
import { active, instances } from '../../resources/records/instance.ts';
import { seats } from '../../resources/records/seat.ts';
import { appIdentities } from '../../resources/records/identity.ts';

/** What must hold after every step, judged from what happens on the machines. */
export class Watchman {
  /** By node and assignment, how many more containers may be made. */
  #allowance = new Map();
  #secrets = new Map();
  #holders = new Map();
  /** By id and then by node, the content that it last started on. Under `*`, on any node. */
  #data = new Map();
  /** The ids that have been on several nodes at once, each with data of its own. */
  #spread = new Set();
  /** By id and node, the containers with data that their host has not removed. */
  #present = new Set();
  /** By id, how many more times it may start on other data. */
  #consent = new Map();
  /** The instances that the last edit may not remove unasked. */
  #protected = [];

  /** The operator has read this hold, and confirmed it. */
  confirmed(message) {
    this.#protected = [];
    const id = /^(\S+) (had data|would (move|start)|on \S+ would leave)/.exec(message)?.[1];
    // An instance that was on its way to the last node may yet start there.
    if (id) this.#consent.set(id, (this.#consent.get(id) ?? 0) + 2);
  }

  /** Notes what an edit has no right to remove, of the instances that there are. `before` and `after` are assignments. */
  edited(state, before, after) {
    for (const [name, { node }] of Object.entries(after)) if (!node) this.#spread.add(name);
    const current = state.mark('instance')?.seen.resource === state.mark('resource')?.revision;
    const all = state.list(instances).flatMap(({ key, value }) => (value ? [{ key, ...value }] : []));
    const own = all.filter(({ assignment }) => !['caddy', 'ingress'].includes(assignment));
    const running = current ? own.filter(({ admitted, unwanted }) => admitted && !unwanted) : [];
    const deleted = running.filter(({ assignment }) => before[assignment] && !after[assignment]);
    const arrived = Object.keys(after).flatMap((name) => (before[name] ? [] : [after[name]]));
    const parted = running.filter(({ assignment, node, admitted }) => {
      const copy = state.get(appIdentities, assignment)?.value?.copies?.[node];
      if (admitted.moduleName !== 'notes' || before[assignment]?.node !== node || !copy || copy.left) return false;
      const successors = after[assignment] ? [after[assignment]] : arrived.filter((it) => it.node === node);
      const isFresh = !own.some((it) => it.assignment === assignment && it.node !== node);
      return (
        isFresh &&
        successors.some((it) => it.module === 'notes' && it.node && (it !== after[assignment] || it.node !== node))
      );
    });
    const many = deleted.length > 2 && deleted.length > own.length / 2;
    this.#protected = [...parted, ...(many ? deleted : [])].map(({ key }) => key);
  }

  checkHolds(state) {
    for (const key of this.#protected)
      assert(active(state.get(instances, key)?.value), `${key} was removed, and should have been held`);
  }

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
    if (shape.type !== 'container') return;

    const [id] = shape.role.split('/');
    const key = `${id} on ${machine.node}`;
    if (verb === 'remove') return void this.#present.delete(key);
    assert(this.#allowance.get(key) > 0, `${key} was started again without a change of its own (${verb} ${shape.id})`);
    this.#allowance.set(key, this.#allowance.get(key) - 1);

    for (const { source } of shape.mounts?.filter(({ data }) => data) ?? []) {
      const users = [...machine.things.values()].filter(({ mounts }) =>
        mounts?.some((mount) => mount.source === source),
      );
      assert.equal(users.length, 1, `two containers are on ${source}`);
      this.#started(id, machine, machine.contents.get(source));
    }
    for (const name of ['KEY', 'DB_PASSWORD', 'POSTGRES_PASSWORD']) {
      const secret = shape.env?.[name]?.plain;
      if (secret === undefined) continue;
      assert.equal(secret, this.#secrets.get(`${id} ${name}`) ?? secret, `the secret ${name} of ${id} changed`);
      this.#secrets.set(`${id} ${name}`, secret);
    }
  }

  #started(id, { node }, content) {
    const last = this.#data.get(id) ?? {};
    // A host that has not heard of a move yet goes on with what it has.
    const stays = this.#spread.has(id) || this.#present.has(`${id} on ${node}`);
    const had = stays ? last[node] : last['*'];
    if (had !== undefined && had !== content) {
      assert(this.#consent.get(id) > 0, `${id} started on other data on ${node}, and no hold had said so`);
      this.#consent.set(id, this.#consent.get(id) - 1);
    }
    this.#data.set(id, { ...last, [node]: content, ...((!stays || had === last['*']) && { '*': content }) });
    this.#present.add(`${id} on ${node}`);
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
