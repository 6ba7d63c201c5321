import { existsSync, rmSync } from 'node:fs';
import type { Applier, Item } from '../../appliers/applier.ts';
import { Failure } from '../../resources/failure.ts';
import { serviceNames } from '../../resources/paths.ts';
import { shapeDigest, shapeId } from '../../resources/shapes/id.ts';
import type { ServiceShape } from '../../resources/shapes/shape.ts';
import { installSelf } from '../packaging/install.ts';
import { readDocument, writeDocument } from '../platform/document.ts';
import type { HostPaths } from './paths.ts';
import { selfCommand } from './self.ts';

/** The host as a service of the machine's own service manager, put there by the applier that every service has. */
export class HostService {
  readonly #paths: HostPaths;
  readonly #applier: Applier;

  constructor(paths: HostPaths, applier: Applier) {
    [this.#paths, this.#applier] = [paths, applier];
  }

  /** Installs it if need be, and has it running afresh. */
  async start(): Promise<void> {
    await installSelf();
    const item = this.#item();
    await item.remember(item.memory);
    let [result] = await this.#applier.ensure([item]);
    if (result?.state === 'ready' && !result.started) result = await this.#applier.signal?.(item, 'restart');
    if (result?.state === 'ready' || result?.state === 'applying') return;
    const logs = result?.facts?.logs?.map((line) => `\n    ${line}`).join('') ?? '';
    const fix = `${result?.fix ?? 'Correct that.'} Then run this command again.`;
    throw new Failure(`The service ${serviceNames.host} does not start: ${result?.message}.${logs}`, fix);
  }

  async remove(): Promise<void> {
    const [result] = await this.#applier.remove([this.#item()]);
    if (result?.state !== 'removed')
      throw new Failure(`The service ${serviceNames.host} cannot be removed: ${result?.message}.`, result?.fix);
    rmSync(this.#paths.service, { force: true });
  }

  #item(): Item {
    const path = this.#paths.service;
    const run = { description: 'Meshwright host', command: selfCommand('host') };
    const shape: ServiceShape = {
      id: shapeId.service(serviceNames.host),
      type: 'service',
      name: serviceNames.host,
      run,
    };
    const item: Item = {
      shape: { ...shape, digest: shapeDigest(shape) },
      memory: memoryAt(path),
      remember: (memory) => writeDocument(path, { format: 1, memory: (item.memory = memory) }),
      changing: async () => undefined,
      progress: () => undefined,
    };
    return item;
  }
}

export function isInstalled(paths: HostPaths): boolean {
  return existsSync(paths.service);
}

function memoryAt(path: string): unknown {
  try {
    return readDocument<{ format: 1; memory?: unknown }>(path)?.memory;
  } catch {
    return undefined;
  }
}
