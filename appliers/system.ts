import { readFile } from 'node:fs/promises';
import { Failure } from '../resources/failure.ts';
import { osFamilies, osFamilyNames } from '../resources/os-families.ts';
import type { MachineFacts } from '../resources/profile.ts';
import type { Applier, Machine } from './applier.ts';
import { ContainerApplier } from './container/applier.ts';
import { type Family, loadFamily } from './family.ts';
import { openrc } from './openrc/manager.ts';
import { type Ownership, ownershipOf } from './ownership.ts';
import { PackageApplier } from './packages/applier.ts';
import { withPrefix } from './service-prefix.ts';
import { ServiceApplier } from './services/applier.ts';
import { isServiceName } from './services/check.ts';
import type { LogOptions, ServiceManager } from './services/manager.ts';
import { systemd } from './systemd/manager.ts';

export { containerLogs, execInRole, inspectContainer, temporaryContainer } from './container/commands.ts';
export type { ExecTarget, Invocation } from './container/commands.ts';
export { stopContainers } from './container/stop.ts';
export { detectRuntime } from './container/runtime.ts';
export type { LogOptions, Ownership };

export type System = Pick<MachineFacts, 'os' | 'serviceManager'> & { family?: Family };
export type SystemAppliers = Partial<Record<'package' | 'service' | 'container', Applier>>;

const managers: ServiceManager[] = [systemd, openrc];

/** Under a root, the machine's own service manager is out of reach. */
export async function detectSystem(root = ''): Promise<System> {
  const read = (path: string) => readFile(root + path, 'utf8');
  const release = await read('/etc/os-release')
    .catch(() => read('/usr/lib/os-release'))
    .catch(() => '');
  const manager = root ? undefined : managers.find((one) => one.booted());
  const os = osOf(release);
  const family = os.family && (await loadFamily(os.family));
  const builtInPackages = { ...family?.builtInPackages, ...family?.releasePackages?.(os) };
  const podmanServices = family?.podmanServices;
  const notes = family?.notes?.(root) ?? [];
  return {
    os: {
      ...os,
      ...(Object.keys(builtInPackages).length > 0 && { builtInPackages }),
      ...(podmanServices && { podmanServices }),
      ...(notes.length > 0 && { notes }),
    },
    ...(manager && { serviceManager: manager.name }),
    ...(family && { family }),
  };
}

/** None for a partial host. The container applier is there before any runtime is. */
export function systemAppliers(machine: Machine, system: System): SystemAppliers {
  const { family } = system;
  if (machine.root || !family) return {};
  const manager = managerOf(system);
  return {
    package: new PackageApplier(family.packages()) as Applier,
    container: new ContainerApplier(machine) as Applier,
    ...(manager && {
      service: new ServiceApplier(withPrefix(manager, family.servicePrefix?.(machine.root) ?? [])) as Applier,
    }),
  };
}

/** The command that prints a service's log. */
export function serviceLogs(system: System, name: string, options: LogOptions): string[] {
  const manager = managerOf(system);
  if (!manager) throw new Failure('this node has no service manager, and so no services', undefined, 1);
  if (!isServiceName(name)) throw new Failure(`${JSON.stringify(name)} is not a name for a service`);
  return manager.logCommand(name, options);
}

export async function ownership(machine: Machine): Promise<Ownership> {
  if (machine.root) return { foreignContainers: [], isOurs: async () => false };
  const manager = managers.find((one) => one.booted());
  return ownershipOf(machine, manager);
}

function osOf(release: string): System['os'] {
  const field = (name: string) => new RegExp(`^${name}=["']?(.*?)["']?\\s*$`, 'm').exec(release)?.[1];
  const [id, version] = [field('ID') || 'linux', field('VERSION_ID')];
  const kin = [id, ...(field('ID_LIKE')?.split(/\s+/) ?? [])];
  const family = kin.map((one) => osFamilyNames.find((name) => osFamilies[name].ids.includes(one))).find(Boolean);
  return { ...(family && { family }), id, ...(version && { version }) };
}

function managerOf({ serviceManager }: System): ServiceManager | undefined {
  return managers.find(({ name }) => name === serviceManager);
}
