import { setTimeout as pause } from 'node:timers/promises';
import type { Applier } from '../../../appliers/applier.ts';
import type { Declaration } from '../../../resources/declaration.ts';
import { Failure } from '../../../resources/failure.ts';
import { osFamilyNames } from '../../../resources/os-families.ts';
import type { MachineFacts } from '../../../resources/profile.ts';
import { shapeId } from '../../../resources/shapes/id.ts';
import type { ShapeReport } from '../../../resources/shapes/report.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import { silentLog } from '../../platform/log/entry.ts';
import type { HostAppliers } from '../appliers.ts';
import { bareAppliers } from '../bare.ts';
import { hostStatus } from '../client.ts';
import type { Prompter } from '../fitness.ts';
import { InventoryFile } from '../inventory-file.ts';
import { consent } from '../join.ts';
import { pathsOf } from '../paths.ts';
import { requireNoHost, serve } from '../serve.ts';
import { HostService } from '../service.ts';

/** The host retries by itself, so a shape must go on failing for this long. */
const FAILING_FOR = 8000;

/** This machine, while `mesh init --install` makes it the first node of a mesh. */
export class FirstNode {
  private readonly paths = pathsOf();

  private constructor(
    readonly os: MachineFacts['os'],
    private readonly hostAppliers: HostAppliers,
    private readonly services: Applier,
  ) {}

  static async open(): Promise<FirstNode> {
    const hostAppliers = await bareAppliers(pathsOf());
    const [os, { service }] = [hostAppliers.system.os, hostAppliers.appliers];
    if (os.family && service) return new FirstNode(os, hostAppliers, service);
    throw new Failure(
      `Installing takes a known OS family (${osFamilyNames.join(', ')}), booted with systemd or OpenRC. This system (${os.id}) is not that.`,
      'Run `mesh init`, and then `mesh up` under a supervisor of your own.',
    );
  }

  requireNoHost(): Promise<void> {
    return requireNoHost(this.paths);
  }

  /** Whether a host has made this service here. */
  hasService(name: string): boolean {
    return shapeId.service(name) in new InventoryFile(this.paths, silentLog).read().entries;
  }

  /** What listens on the link's port does not make the machine one that is in use. */
  async consent(linkPort: number, prompter: Prompter): Promise<void> {
    await consent(this.hostAppliers, await this.hostAppliers.prober.busy(linkPort), prompter);
  }

  /** Runs a host until the bundle reads back. Its inventory stays, for the host that joins. */
  async apply(bundle: Declaration): Promise<void> {
    const { host, stop } = await serve(this.paths, silentLog, bundle);
    try {
      for (let failingSince = Infinity; ; await pause(200)) {
        await host.engine.rest();
        const unready = bundle.shapes.filter(({ id }) => host.engine.reports.get(id)?.state !== 'ready');
        if (unready.length === 0) return;
        failingSince = Math.min(failingSince, performance.now());
        if (performance.now() - failingSince > FAILING_FOR) throw notInstalled(unready, host.engine.reports);
      }
    } finally {
      await stop();
    }
  }

  /** Its definition is the host's to keep, so here it counts as a service that was found. */
  async restartService(name: string): Promise<void> {
    const shape = { id: shapeId.service(name), type: 'service', name, digest: '' } as const;
    const nothing = async (): Promise<void> => undefined;
    const item = { shape, memory: undefined, remember: nothing, changing: nothing, progress: nothing };
    await this.services.signal?.(item, 'restart');
  }

  /** One that runs and answers is left alone, unless it is to start `afresh`. */
  async startHost(afresh: boolean): Promise<void> {
    if (afresh || typeof (await hostStatus()) !== 'object') await new HostService(this.paths, this.services).start();
  }
}

function notInstalled(unready: Shape[], reports: Map<string, ShapeReport>): Failure {
  const { id } = unready.find((shape) => reports.get(shape.id)?.state !== 'waiting') ?? unready[0]!;
  const { message = 'it does not read back', fix = 'Correct that.', facts } = reports.get(id) ?? {};
  const logs = facts?.logs?.map((line) => `\n    ${line}`).join('') ?? '';
  return new Failure(
    `The control plane was not installed. ${id}: ${message}${logs}`,
    `${fix} Then run this command again.`,
  );
}
