import assert from 'node:assert/strict';
import { setImmediate as tick } from 'node:timers/promises';
import { declarations } from '../../resources/records/declaration.ts';
import { profiles, reports, requestKey, requests } from '../../resources/records/link.ts';
import { documentOf } from '../../resources/sdk/record.ts';
import { mapSealed } from '../../resources/shapes/text.ts';
import { createSealer } from '../../runtime/plane/keys/sealer.ts';
import { StageRunner } from '../../runtime/plane/reconcile/runner.ts';
import { createTools } from '../../runtime/plane/reconcile/tools.ts';
import { fakeProfile } from '../../runtime/plane/reconcile/fake-host.ts';
import { Admission } from '../../runtime/plane/store/admission.ts';
import { Machine } from './machine.ts';
import { Crash, shakyState } from './shaky-state.ts';
import { NODES } from './story.ts';
import { parseUnit } from './units.ts';
import { Watchman } from './watchman.ts';

export const sealer = createSealer('simulation');
export const START = Date.UTC(2030, 0, 1);
const HORIZON = 100_000;

/** The real store admission, stages and host engines, moved one step at a time in an order that the dice choose. */
export class World {
  mesh = 'simulation';
  now = START;
  watchman = new Watchman();
  /** Whether steps may go wrong. */
  stormy = false;
  #units = {};
  #faults = [];

  constructor(dice, stages, trace = () => undefined, standing = []) {
    Object.assign(this, { dice, trace, state: shakyState(dice, standing) });
    const random = (bytes) => Uint8Array.from({ length: bytes }, () => dice.below(256));
    this.tools = {
      ...createTools(this.state.content, sealer, { mesh: this.mesh, listen: 'https://192.0.2.3:7443' }),
      random,
    };
    this.admission = new Admission(this.state, { sealer });
    this.workers = stages.map((stage) => this.#start({ stage, speed: dice.pick([0.2, 1, 1, 3]) }));
    this.links = NODES.map((node) => ({ machine: new Machine(node, this), connected: false, down: [], up: [] }));
  }

  async save(units) {
    const changed = Object.keys({ ...this.#units, ...units }).filter(
      (path) => JSON.stringify(units[path]) !== JSON.stringify(this.#units[path]),
    );
    this.#units = units;
    await this.admission.commit(
      '/store',
      new Map(changed.map((path) => [path, units[path] && parseUnit(path, units[path])])),
    );
  }

  async confirm() {
    const holds = this.workers.flatMap(({ stage }) => this.state.list(stage.writes).flatMap((it) => it.holds ?? []));
    for (const { id: subject, message } of holds) {
      this.trace('confirm', message);
      this.watchman.confirmed(message);
      await this.#put(requests, requestKey('confirm', subject), { kind: 'confirm', subject, at: this.now });
    }
    return holds.length > 0;
  }

  /** Takes one step. False if there is none to take before time passes. */
  async step() {
    const steps = [
      ...this.workers.flatMap((worker) => this.#workOf(worker)),
      ...this.links.flatMap((link) => this.#trafficOf(link)),
    ];
    if (steps.length === 0) return false;
    this.now += 1;
    await (this.stormy && this.dice.chance(0.02) ? this.#mishap() : this.dice.weighted(steps)());
    await tick();
    if (this.#faults.length > 0) throw this.#faults[0];
    return true;
  }

  /** Lets this many things go wrong, with a few steps after each. */
  async storm(mishaps) {
    for (let count = 0; count < mishaps; count++) {
      await this.#mishap();
      for (let steps = this.dice.below(15); steps > 0 && (await this.step()); steps--);
    }
  }

  /** Runs without faults until nothing more happens, letting drains and retries come due. */
  async rest() {
    const stormy = this.stormy;
    this.stormy = false;
    const until = this.now + HORIZON;
    for (let steps = 0; ; steps++) {
      assert(steps < 50_000, 'the mesh never comes to rest');
      if (await this.step()) continue;
      const next = Math.min(
        ...this.workers.map(({ runner }) => runner.nextAlarm ?? Infinity),
        ...this.links.flatMap(({ machine }) => [...machine.timers].map(({ at }) => at)),
      );
      if (next > until) break;
      this.now = Math.max(this.now, next);
    }
    this.stormy = stormy;
  }

  changed(machine, verb, shape) {
    this.trace(machine.node, verb, shape.id, shape.digest);
    try {
      this.watchman.changed(machine, verb, shape);
    } catch (error) {
      this.#faults.push(error);
    }
  }

  reported(machine, shapes) {
    const link = this.links?.find((it) => it.machine === machine);
    if (link?.connected) link.up.push({ serial: machine.received?.declaration.serial ?? 0, shapes });
  }

  #start(worker) {
    worker.runner?.stop();
    const state = this.state.for();
    const failed = (key, error) =>
      this.#faults.push(new Error(`${worker.stage.writes.name}/${key}: ${error.message}`, { cause: error }));
    return Object.assign(worker, {
      state,
      fresh: true,
      runner: new StageRunner(worker.stage, { state, tools: this.tools, now: () => this.now, failed }),
    });
  }

  #workOf(worker) {
    const { state, runner, stage, speed } = worker;
    if (!worker.fresh && !state.hasNews() && !(runner.nextAlarm <= this.now)) return [];
    const pass = async () => {
      worker.fresh = false;
      state.hear(this.stormy);
      this.state.crashOdds = this.stormy ? 0.015 : 0;
      try {
        await runner.pass();
      } catch (error) {
        if (!(error instanceof Crash)) throw error;
        this.trace('crash', stage.writes.name);
        this.#start(worker);
      }
      this.state.crashOdds = 0;
      if (stage.writes.name === 'seat') this.watchman.checkSeats(this.state);
      if (stage.writes.name === 'instance') this.watchman.checkHolds(this.state);
    };
    // In fair weather lower ranks go first, which wastes no passes.
    return [[this.stormy ? speed : 8 ** -stage.writes.rank, pass]];
  }

  #trafficOf(link) {
    const { machine, down, up, connected } = link;
    const record = this.state.get(declarations, machine.node);
    const declaration = record?.holds ? undefined : record?.value?.declaration;
    const due = [...machine.timers].find(({ at }) => at <= this.now);
    const take = (queue) => (this.stormy && this.dice.chance(0.05) ? queue[0] : queue.shift());
    const send = () =>
      down.push((link.sent = mapSealed(declaration, (sealed) => ({ plain: sealer.open({ sealed }) }))));
    const steps = [
      [!connected, 0.2, () => this.#connect(link)],
      [connected && declaration && declaration.serial !== link.sent?.serial, 1, send],
      [down.length > 0, 1, () => machine.receive(take(down))],
      [up.length > 0, 1, () => this.#hear(link, take)],
      [
        machine.turns.length > 0,
        3,
        () =>
          (this.stormy && this.dice.chance(0.5)
            ? machine.turns.splice(this.dice.below(machine.turns.length), 1)
            : machine.turns.splice(0)
          ).forEach((act) => act()),
      ],
      [due, 1, () => (machine.timers.delete(due), due.act())],
    ];
    return steps.filter(([possible]) => possible).map(([, weight, act]) => [weight, act]);
  }

  async #connect(link) {
    const { machine } = link;
    Object.assign(link, { connected: true, sent: machine.received?.declaration });
    await this.#put(reports, machine.node, {
      serial: link.sent?.serial ?? 0,
      shapes: Object.fromEntries(machine.engine.reports),
    });
    await this.#presence(link);
  }

  /** Repeats a message when `take` leaves it in the queue. */
  #hear({ machine, up }, take) {
    const report = { ...this.state.get(reports, machine.node).value };
    do {
      const { serial, shapes } = take(up);
      Object.assign(report, {
        serial,
        shapes: Object.fromEntries(Object.entries({ ...report.shapes, ...shapes }).filter(([, it]) => it)),
      });
    } while (up.length > 0 && (!this.stormy || this.dice.chance(0.7)));
    return this.#put(reports, machine.node, report);
  }

  /** A connection that breaks loses what was on its way, in both directions. */
  async #cut(link) {
    if (!link.connected) return;
    Object.assign(link, { connected: false, down: [], up: [] });
    await this.#presence(link);
  }

  #mishap() {
    const link = this.dice.pick(this.links);
    const { machine } = link;
    const container = this.dice.pick([...machine.things.values()].filter(({ type }) => type === 'container'));
    const [name, act] = this.dice.pick(
      Object.entries({
        cut: () => this.#cut(link),
        reboot: () => this.#cut(link).then(() => machine.boot()),
        reinstall: () => this.#reinstall(link),
        restart: () => this.#start(this.dice.pick(this.workers)),
        replay: () => link.old && machine.receive(link.old),
        remember: () => (link.old = machine.received?.declaration),
        wait: () => (this.now += this.dice.below(30_000)),
        drift: () =>
          container &&
          (this.watchman.allow([machine.node], [container.role.split('/')[0]], 1), machine.lose(container.id)),
      }),
    );
    this.trace('mishap', name, machine.node);
    return act();
  }

  async #reinstall(link) {
    const { machine } = link;
    const declared = this.state.get(declarations, machine.node)?.value?.declaration.shapes ?? [];
    const roles = [...machine.things.values(), ...declared].flatMap(({ role }) => role?.split('/')[0] ?? []);
    this.watchman.allow([machine.node], roles);
    await this.#cut(link);
    link.old = undefined;
    machine.reinstall();
  }

  #presence({ machine, connected }) {
    return this.#put(profiles, machine.node, {
      profile: fakeProfile(machine.node),
      connected,
      since: this.now,
      from: '192.0.2.1',
    });
  }

  #put(type, key, value) {
    return this.state.put(type.journal, [{ type, key, document: documentOf(type, key, value) }]);
  }
}
