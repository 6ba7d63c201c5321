// The real engine and portable appliers, below a scratch root.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { portableAppliers } from '../../../appliers/portable/portable.ts';
import { Engine } from '../../../appliers/queues/engine.ts';
import { emptyInventory } from '../../../appliers/queues/inventory.ts';
import { systemClock } from '../../../appliers/queues/host-deps.ts';
import { shapeDigest } from '../../../resources/shapes/id.ts';
import { plainText } from '../../../resources/shapes/text.ts';
import { scratch } from '../../support/folder.ts';

export class RealHost {
  root: string;
  stateFolder = scratch();
  disk = JSON.stringify(emptyInventory());
  diskFull = false;
  desired = { shapes: [], removals: [] };
  engine!: Engine;
  appliers;

  constructor(files = {}) {
    this.root = scratch(files);
    this.boot();
  }

  boot() {
    this.engine?.stop();
    const { root, stateFolder } = this;
    const bytes = async (content) => Buffer.from(plainText(content));
    const machine = { root, stateFolder, mesh: 'm', node: 'ace', reserved: () => [], bytes, log() {} };
    this.appliers = portableAppliers(machine, {
      runtime: async () => '',
      isDeclared: () => false,
      stopUsersOf: async () => undefined,
      enter: () => Promise.reject(new Error('none')),
    });
    this.engine = new Engine({
      appliers: this.appliers,
      inventory: JSON.parse(this.disk),
      save: async (inventory) => {
        if (this.diskFull) throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
        this.disk = JSON.stringify(inventory);
      },
      clock: systemClock,
      report() {},
      ping: async () => undefined,
      probe: async () => undefined,
      log() {},
    });
    this.engine.declare(this.desired);
    return this.engine.rest();
  }

  /** Declares these, and the removal of whatever was declared before and is not now. */
  declare(...shapes) {
    const gone = this.desired.shapes.filter(({ id }) => !shapes.some((shape) => shape.id === id));
    this.desired = {
      shapes: shapes.map((shape) => ({ ...shape, digest: shapeDigest(shape) })),
      removals: gone.map(({ id }) => ({ id, token: 'gone' })),
    };
    this.engine.declare(this.desired);
    return this.engine.rest();
  }

  report({ id }) {
    return this.engine.reports.get(id);
  }

  path(path) {
    return join(this.root, path);
  }

  read(path) {
    return existsSync(this.path(path)) ? readFileSync(this.path(path), 'utf8') : undefined;
  }
}

/** Gives a way to start hosts, which are stopped after each test. */
export function useHosts() {
  const hosts: RealHost[] = [];
  afterEach(() => hosts.splice(0).forEach((host) => host.engine.stop()));
  return (files = {}) => hosts[hosts.push(new RealHost(files)) - 1];
}
