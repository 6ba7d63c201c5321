import { rm } from 'node:fs/promises';
import { setTimeout as pause } from 'node:timers/promises';
import type { Machine } from '../../appliers/applier.ts';
import { shareUpstreams, watchDns } from '../../appliers/profile/dns.ts';
import { Engine } from '../../appliers/queues/engine.ts';
import { groupCommit } from '../../appliers/queues/group-commit.ts';
import type { Inventory } from '../../appliers/queues/inventory.ts';
import { systemClock } from '../../appliers/queues/host-deps.ts';
import type { System } from '../../appliers/system.ts';
import manifest from '../../package.json' with { type: 'json' };
import { HOST_CAPABILITY } from '../../resources/capability.ts';
import type { Declaration } from '../../resources/declaration.ts';
import { equal } from '../../resources/digest.ts';
import { messageOf } from '../../resources/failure.ts';
import { type HostMessage, LINK_PROTOCOL } from '../../resources/link.ts';
import type { MachineFacts, Profile } from '../../resources/profile.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import { shapeTypes } from '../../resources/shapes/shape.ts';
import type { Methods } from '../protocol/rpc/call.ts';
import type { Log } from '../platform/log/entry.ts';
import { writeDocument } from '../platform/document.ts';
import { type Account, accountOf } from './account.ts';
import { ContentCache } from './content.ts';
import { whyRefused, readReceived, type Received } from './desired.ts';
import { Dialler } from './dialler.ts';
import { hostAppliersFor, type HostAppliers } from './appliers.ts';
import { InventoryFile } from './inventory-file.ts';
import { HostLink } from './link.ts';
import { busyOf, type Membership, saveMembership } from './membership.ts';
import { type HostPaths, removeUnfinished } from './paths.ts';
import { probe } from './probe.ts';
import { VitalsWatch } from './vitals.ts';
import { isWithin } from './within.ts';

const SWEEP = 60_000;
/** After a start, the first hello waits this long for the machine to be read back. */
const FIRST_LOOK = 2000;
const RETRY = 2000;
const REPROBE = 300;

export interface HostOptions {
  paths: HostPaths;
  system: System;
  keys: MachineFacts['keys'];
  log: Log;
  /** Absent on a machine that has never joined, which applies `bundle` and has no link. */
  membership?: Membership;
  bundle?: Declaration;
  /** What the control plane may call. */
  methods(host: Host): Methods;
}

/** Applies the declaration that it has, and tells the link what it read back. */
export class Host {
  readonly engine: Engine;
  readonly hostAppliers: HostAppliers;
  readonly link?: HostLink;
  readonly inventory: Inventory;
  readonly #options: HostOptions;
  readonly #file: InventoryFile;
  readonly #content: ContentCache;
  readonly #vitals: VitalsWatch;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #received?: Received;
  #offered?: { declaration: Declaration; digest: string };
  #refusal?: string;
  #profile?: Profile;
  #unwatchDns?: () => void;
  #news: Record<string, ShapeReport | null> = {};
  #state: 'running' | 'leaving' | 'stopped' = 'running';

  constructor(options: HostOptions) {
    const { paths, membership, bundle, log } = (this.#options = options);
    this.#file = new InventoryFile(paths, log);
    this.inventory = this.#file.read();
    this.#received = membership ? readReceived(paths, log) : bundle && { format: 1, declaration: bundle };
    const dialler = membership && new Dialler(membership, (changed) => saveMembership(paths, changed));
    this.#content = new ContentCache(paths.content, dialler);
    const machine: Machine = {
      root: paths.root,
      mesh: (membership ?? bundle)!.mesh,
      node: (membership ?? bundle)!.node,
      stateFolder: paths.state,
      reserved: () => this.#received?.declaration.reserved ?? [],
      bytes: (content) => this.#content.bytes(content),
      cached: (digest) => this.#content.path(digest),
      log: (level, message, fields) => log[level](message, this.engine?.secrets.redact(fields) ?? fields),
    };
    this.hostAppliers = hostAppliersFor(machine, options.system, () => this.engine.shapes());
    this.engine = new Engine({
      appliers: this.hostAppliers.appliers,
      inventory: this.inventory,
      save: (inventory) => this.#file.save(inventory),
      clock: systemClock,
      report: (changes) => this.#reported(changes),
      ping: async () => dialler?.ping(),
      probe: (command, timeout) => probe(machine, command, timeout),
      log: machine.log,
    });
    this.#vitals = new VitalsWatch({
      root: paths.root,
      runtime: () => (paths.root ? undefined : this.#profile?.runtime?.name),
      shapes: () => this.engine.shapes(),
      changed: (before) => {
        if (this.#profile) this.#present(this.#profile);
        if (before) this.#background('sweep', this.sweep());
      },
    });
    const user = {
      hello: () => this.#hello(),
      linked: () => this.#tidySoon(),
      declared: (declaration: Declaration, digest: string) => this.#offer(declaration, digest),
      isOverlay: (address: string) => isWithin(address, machine.reserved()),
      isLeaving: () => this.#state === 'leaving',
      methods: options.methods(this),
    };
    this.link = dialler && new HostLink(dialler, user, log);
  }

  /** The serial of the declaration that it has, if the link has vouched for it since the last rescue. */
  get serial(): number | undefined {
    return this.#received?.digest === undefined ? undefined : this.#received.declaration.serial;
  }

  account(): Account {
    const shapes = this.engine.shapes().map((shape) => accountOf(shape, this.engine.reports.get(shape.id)));
    return { link: this.link?.status, runtime: this.#profile?.runtime?.name, vitals: this.#vitals.found, shapes };
  }

  async start(): Promise<void> {
    removeUnfinished(this.#options.paths);
    if (this.#received) this.engine.declare(this.#received.declaration);
    this.#timers.set(
      'sweep',
      setInterval(() => this.#background('sweep', this.sweep()), SWEEP),
    );
    this.#vitals.start();
    this.#unwatchDns = watchDns(this.#options.paths.root, () => this.#once('probe', REPROBE, () => this.#reprobe()));
    await Promise.all([this.#reprobe(), Promise.race([this.engine.rest(), pause(FIRST_LOOK)])]);
    if (this.#state !== 'stopped') this.link?.start();
  }

  async sweep(): Promise<void> {
    await Promise.all([this.engine.sweep(), this.#reprobe()]);
    this.#tidySoon();
  }

  /** Forgets the declaration and every failure, and has the link send all again. Repairs go on meanwhile. */
  async rescue(): Promise<void> {
    await rm(this.#options.paths.desired, { force: true });
    this.#received &&= { format: 1, declaration: { ...this.#received.declaration, serial: 0 } };
    this.#refusal = undefined;
    this.engine.recheck();
    await this.#reprobe();
    this.link?.greet();
  }

  /** Declares the removal of all in the inventory, and takes no other declaration until `stay`. */
  async declareNothing(): Promise<void> {
    this.#state = 'leaving';
    await this.#accept();
    const { mesh, node } = this.hostAppliers.machine;
    const ids = new Set([...Object.keys(this.inventory.entries), ...this.engine.shapes().map(({ id }) => id)]);
    const removals = [
      ...(this.#received?.declaration.removals ?? []).filter(({ id }) => !ids.has(id)),
      ...[...ids].map((id) => ({ id, token: 'leave' })),
    ];
    const declaration = {
      version: 1,
      serial: 0,
      reserved: [],
      ...this.#received?.declaration,
      mesh,
      node,
      shapes: [],
      removals,
    };
    await this.#adopt({ format: 1, declaration, token: this.#received?.token });
  }

  stay(): void {
    this.#state = 'running';
    this.link?.greet();
  }

  /** The machine stays as it is. */
  async stop(): Promise<void> {
    this.#unwatchDns?.();
    if (this.#state === 'stopped') return;
    this.#state = 'stopped';
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#vitals.stop();
    this.link?.stop();
    await this.engine.flush().catch(() => undefined);
    this.engine.stop();
    await this.#file.flush();
  }

  #hello(): HostMessage {
    this.#news = {};
    const report = { serial: this.serial ?? 0, shapes: this.engine.wholeReport(), refusal: this.#refusal };
    const declared = this.#received?.token === this.#options.membership?.token ? this.#received?.digest : undefined;
    return { type: 'hello', protocol: LINK_PROTOCOL, profile: this.#profile!, report, declared };
  }

  #offer(declaration: Declaration, digest: string): void {
    this.#offered = { declaration, digest };
    void this.#accept();
  }

  /** Of the declarations that come while one is being saved, only the newest is looked at. */
  readonly #accept = groupCommit(async () => {
    const offered = this.#offered;
    this.#offered = undefined;
    if (!offered || this.#state !== 'running') return;
    const { membership, log } = this.#options;
    const before = this.#refusal;
    try {
      this.#refusal = whyRefused(offered.declaration, membership!, this.#received);
      if (this.#refusal === undefined) await this.#adopt({ format: 1, ...offered, token: membership!.token });
    } catch (error) {
      this.#refusal = `it cannot be saved, so nothing was changed: ${messageOf(error)}`;
      this.#offered ??= offered;
      this.#once('accept', RETRY, () => this.#accept());
    }
    if (this.#refusal !== undefined && this.#refusal !== before)
      log.warn('declaration refused', { cause: this.#refusal });
    this.#reported({});
  });

  async #adopt(received: Received): Promise<void> {
    await writeDocument(this.#options.paths.desired, received);
    this.#received = received;
    this.engine.declare(received.declaration);
    this.#tidySoon();
  }

  #reported(changes: Record<string, ShapeReport | null>): void {
    Object.assign(this.#news, changes);
    this.#once('report', 1, async () => {
      this.link?.send({ type: 'report', serial: this.serial ?? 0, shapes: this.#news, refusal: this.#refusal });
      this.#news = {};
    });
    // These bring runtimes, and open and close ports.
    const tells = ([id, report]: [string, ShapeReport | null]): boolean =>
      /^(package|service):/.test(id) && report?.state !== 'waiting';
    if (Object.entries(changes).some(tells)) this.#once('probe', REPROBE, () => this.#reprobe());
  }

  readonly #reprobe = groupCommit(async () => {
    const { paths, system, keys, membership } = this.#options;
    this.#present({
      os: system.os,
      ...(system.serviceManager && { serviceManager: system.serviceManager }),
      ...(await this.hostAppliers.prober.probe()),
      shapes: shapeTypes.filter((type) => this.hostAppliers.appliers[type]),
      capability: HOST_CAPABILITY,
      root: paths.root || undefined,
      keys,
      hostVersion: manifest.version,
      busy: membership ? busyOf(membership, system.os, paths.root) : [],
    });
  });

  #present(probed: Profile): void {
    shareUpstreams(this.#options.paths.root, probed.dns);
    const profile = { ...probed, vitals: this.#vitals.found };
    if (equal(profile, this.#profile)) return;
    this.#profile = profile;
    this.link?.send({ type: 'profile', profile });
  }

  #tidySoon(): void {
    this.#once('content', RETRY, async () => {
      if (!this.#received) return;
      const confirmed = Object.values(this.inventory.trials).flatMap((trial) => trial.confirmed);
      await this.#content.keepOnly(
        [...this.#received.declaration.shapes, ...confirmed],
        this.link?.status.linked ?? false,
      );
    });
  }

  /** Does something soon, once however often it is asked for until then. */
  #once(task: string, delay: number, work: () => Promise<void>): void {
    if (this.#timers.has(task) || this.#state === 'stopped') return;
    this.#timers.set(
      task,
      setTimeout(() => (this.#timers.delete(task), this.#background(task, work())), delay),
    );
  }

  #background(task: string, work: Promise<void>): void {
    work.catch((error: unknown) =>
      this.hostAppliers.machine.log('warn', 'a background task failed', { task, cause: messageOf(error) }),
    );
  }
}
