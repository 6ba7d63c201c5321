import type { Builtin } from './builtin.ts';
import type {
  Attachment,
  ContainerRun,
  ContainerShape,
  Health,
  Mount,
  PublishedPort,
  TemporaryRun,
} from './container.ts';
import type {
  ActionShape,
  DirectoryShape,
  FileShape,
  PackageShape,
  ServiceRun,
  ServiceShape,
  Shape,
  ShapeBase,
  ShapeType,
  Trial,
} from './shape.ts';
import type { Content } from './text.ts';

/** The capability number that a key came with. A table is for a key of the first release that holds further keys. */
type Since = number | { [key: string]: Since };
/** A key that is added to a shape does not compile until it is entered here. */
type Keys<T> = Record<T extends unknown ? keyof T : never, Since>;

/** The path of a key that a host of this capability does not know, if the shape has one. */
export function unknownKey(shape: Shape, capability: number): string | undefined {
  return firstUnknown(shape, SHAPES[shape.type], capability);
}

function firstUnknown(value: unknown, known: Record<string, Since>, capability: number): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of (Array.isArray(value) ? value : [value]).flatMap((one) => Object.entries(one ?? {}))) {
    if (item === undefined) continue;
    const since = Object.hasOwn(known, key) ? known[key]! : Infinity;
    if (typeof since === 'number' && since > capability) return key;
    const below = typeof since === 'object' ? firstUnknown(item, since, capability) : undefined;
    if (below) return `${key}.${below}`;
  }
  return undefined;
}

function since<const Key extends string>(capability: number, ...keys: Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, capability])) as Record<Key, number>;
}

const BASE = {
  ...since(0, 'id', 'type', 'digest', 'after', 'restarts', 'reloads', 'keep'),
  needs: since(0, 'id', 'digest'),
  trial: since(0, 'group', 'probe', 'timeout') satisfies Keys<Trial>,
} satisfies Keys<ShapeBase>;

const RUN = {
  ...since(0, 'image', 'auth', 'command', 'entrypoint', 'env', 'labels', 'hostNetwork', 'hosts', 'user', 'workingDir'),
  ...since(0, 'init', 'devices', 'gpus', 'capAdd', 'capDrop', 'hostname', 'privileged', 'securityOpt', 'groupAdd'),
  ...since(0, 'sysctls', 'ulimits', 'stopSignal', 'readOnly', 'tmpfs', 'shmSize', 'memory', 'cpus', 'stopGracePeriod'),
  ...since(1, 'dns', 'dnsSearch', 'dnsOptions', 'domainname', 'macAddress', 'pidsLimit', 'memorySwap', 'cpuShares'),
  ...since(1, 'memoryReservation', 'memorySwappiness', 'cpuset', 'oomScoreAdj', 'oomKillDisable', 'tty', 'stdinOpen'),
  ...since(1, 'pid', 'ipc', 'uts', 'cgroup', 'userns', 'runtime', 'platform', 'deviceCgroupRules', 'logging'),
  networks: { ...since(0, 'name', 'aliases'), ...since(1, 'internal', 'subnet', 'address') } satisfies Keys<Attachment>,
  mounts: {
    ...since(0, 'source', 'target', 'readOnly', 'data'),
    ...since(1, 'selinux', 'propagation', 'createHostPath'),
  } satisfies Keys<Mount>,
} satisfies Keys<ContainerRun>;

const SHAPES: Record<ShapeType, Record<string, Since>> = {
  file: {
    ...BASE,
    ...since(0, 'path', 'mode', 'owner', 'validate', 'yields', 'form', 'marker', 'keys', 'target'),
    equivalentTo: 1,
    content: { ...since(0, 'blob', 'sealed', 'plain'), ...since(1, 'builtin', 'fallbacks', 'search') } satisfies Keys<
      Exclude<Content, string> | Builtin
    >,
  } satisfies Keys<FileShape>,
  directory: {
    ...BASE,
    ...since(0, 'path', 'mode', 'owner', 'initial', 'existing'),
    ...since(1, 'data'),
  } satisfies Keys<DirectoryShape>,
  action: {
    ...BASE,
    ...since(0, 'command', 'env', 'stdin', 'user', 'timeout', 'undo'),
    in: {
      ...since(0, 'role', 'user'),
      temporary: { ...RUN, ...since(1, 'pin', 'data', 'dataOf') } satisfies Keys<TemporaryRun>,
    } satisfies Keys<NonNullable<ActionShape['in']>>,
    when: { ...since(0, 'once', 'key', 'check', 'every', 'schedule', 'called', 'callers'), probe: 1 } satisfies Keys<
      ActionShape['when']
    >,
  } satisfies Keys<ActionShape>,
  package: { ...BASE, name: 0 } satisfies Keys<PackageShape>,
  service: {
    ...BASE,
    ...since(0, 'name', 'state'),
    health: 1,
    run: {
      ...since(
        0,
        'description',
        'command',
        'oneshot',
        'reload',
        'stop',
        'env',
        'user',
        'workingDir',
        'after',
        'before',
      ),
      ...since(1, 'stopTimeout'),
    } satisfies Keys<ServiceRun>,
  } satisfies Keys<ServiceShape>,
  container: {
    ...BASE,
    ...RUN,
    ...since(0, 'name', 'role'),
    ...since(1, 'once', 'networkOf', 'imageHealth', 'restartUnhealthy', 'pin', 'data'),
    ports: since(0, 'address', 'port', 'containerPort', 'protocol') satisfies Keys<PublishedPort>,
    health: {
      ...since(0, 'http', 'port', 'tcp', 'command', 'interval', 'timeout', 'retries', 'startPeriod', 'listens'),
    } satisfies Keys<Health>,
  } satisfies Keys<ContainerShape>,
};
