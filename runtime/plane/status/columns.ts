import type { Variant } from '../../../resources/kinds/index.ts';
import type { Cells } from '../../../resources/sdk/kind.ts';
import { instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { profiles } from '../../../resources/records/link.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { routes } from '../../../resources/records/route.ts';
import { seats } from '../../../resources/records/seat.ts';
import { some } from '../../platform/words.ts';
import { instanceChain } from './chain.ts';
import { instanceState, seatScope } from './manifest.ts';
import { routeKeysOf, seatKeysOf } from './parts.ts';
import type { Records } from './records.ts';
import type { Status } from './status.ts';

/** How many of these instances are ready, of how many. Those passed over are not counted. */
function readyShare(records: Records, keys: string[]): string {
  const chains = keys
    .flatMap((key) => records.derive(instanceChain, key) ?? [])
    .filter(({ instance }) => instance !== 'passed');
  const ready = chains.filter(({ troubles, suspended }) => troubles.length === 0 && !suspended);
  return `${ready.length}/${chains.length}`;
}

/** What a module was found to contain, each with its names. */
export function featuresOf({ spec, features }: Variant): Record<string, string[]> {
  const found = {
    packages: spec.packages.map((it) => (typeof it === 'string' ? it : [...new Set(Object.values(it))].join('|'))),
    files: features.files.map((file) => `/${file}`),
    containers: Object.keys(spec.containers),
    config: Object.entries(features.config).flatMap(([container, files]) =>
      files.map((file) => `${container}:/${file}`),
    ),
    data: features.data ?? [],
    images: features.images,
    daemon: features.daemon ? ['daemon/run'] : [],
    capabilities: features.capabilities,
    jobs: features.jobs,
    migrations: [
      ...features.migrations,
      ...Object.entries(features.provisionMigrations).flatMap(([of, names]) => names.map((name) => `${of}/${name}`)),
    ],
    provisioner: Object.entries(features.provisioner).flatMap(([name, has]) => (has ? [name] : [])),
    hooks: Object.entries(features.hooks).flatMap(([feature, when]) =>
      Object.entries(when).flatMap(([name, has]) => (has ? [`${feature}/${name}`] : [])),
    ),
    firewall: spec.firewall.map(({ port, protocol, from }) => `${port}/${protocol} from ${from}`),
  };
  return Object.fromEntries(Object.entries(found).filter(([, names]) => names.length > 0));
}

function imageNames(records: Records, keys: string[]): string {
  const names = keys.flatMap((key) =>
    (records.derive(instanceChain, key)?.images ?? []).map((image) => image.replace(/(sha256:.{12}).*/, '$1')),
  );
  return some([...new Set(names)], 4);
}

/** The columns of the kinds whose definitions give none, because they take more than records to work out. */
export function cellsOf(records: Records, status: Status): [narrow: Cells, wide?: Cells] {
  const { name } = status;
  switch (status.kind) {
    case 'Mesh': {
      const { link, suffix, network } = records.value(settings, 'mesh') ?? {};
      return [{ LINK: link, SUFFIX: suffix, NETWORK: network }];
    }
    case 'Node': {
      const { address, spec, adopted } = records.value(nodes, name) ?? {};
      const { os, runtime, arch, hostVersion, root } = records.value(profiles, name)?.profile ?? {};
      return [
        {
          INSTANCES: readyShare(records, records.instancesOn(name)),
          ADDRESS: address,
          OS: os && (root === undefined ? [os.id, os.version].join(' ').trim() : 'partial host'),
          RUNTIME: runtime && `${runtime.name} ${runtime.version}`,
        },
        { ENDPOINT: spec?.endpoint, ARCH: arch, HOST: hostVersion, ADOPTED: adopted ? 'yes' : 'no' },
      ];
    }
    case 'Assignment': {
      const spec = records.resource('Assignment', name)?.spec;
      const placed = status.chainStatuses.filter(({ instance }) => instance === 'placed');
      const module = spec && (typeof spec.module === 'string' ? spec.module : '(inline)');
      return [
        {
          READY: readyShare(
            records,
            placed.map(({ key }) => key),
          ),
          MODULE: module,
          NODES: some(
            placed.map(({ node = '' }) => node),
            3,
          ),
        },
        {
          TEAM: spec?.team,
          HOLDS: spec?.holds.join(','),
          IMAGES: imageNames(
            records,
            placed.map(({ key }) => key),
          ),
        },
      ];
    }
    case 'Instance': {
      const { moduleName, module, selection } = records.value(instances, name)?.admitted ?? {};
      return [
        { STATE: instanceState(status), NODE: splitInstanceKey(name).node, MODULE: moduleName },
        { VERSION: module?.digest.slice(0, 12), SELECTION: selection, IMAGES: imageNames(records, [name]) },
      ];
    }
    case 'Module': {
      const { base, builtIn } = status.resource?.content ?? {};
      const features = base && (Object.keys(featuresOf(base)).join(',') || 'flag');
      return [{ VERSION: base?.digest.slice(0, 12), SOURCE: builtIn ? 'built in' : 'store', FEATURES: features }];
    }
    case 'Seat': {
      const held = seatKeysOf(records, name).flatMap((key) => records.value(seats, key) ?? []);
      const holders = held.flatMap(({ holder }) => holder?.instance ?? []);
      return [
        {
          SCOPE: seatScope(records, name),
          HOLDER: some(holders, 3),
          REFUSED: some(
            held.flatMap(({ refused }) => refused),
            3,
          ),
        },
      ];
    }
    case 'Route': {
      const found = routeKeysOf(records, name)
        .flatMap((key) => records.value(routes, key) ?? [])
        .filter((route) => route.names.length > 0);
      const all = (pick: (route: (typeof found)[number]) => string[]): string =>
        some([...new Set(found.flatMap(pick))], 2);
      return [
        {
          REACH: found[0]?.reach,
          INTERNAL: all(({ internal }) => [internal]),
          'OTHER NAMES': all(({ names }) => names.flatMap((it) => (it.internal ? [] : [it.name]))),
          SERVING: all(({ serving }) => [serving]),
        },
        {
          TARGET: all(({ node, target }) => [
            'port' in target ? `${node}:${target.port}` : `${target.instance}:${target.endpoint}`,
          ]),
        },
      ];
    }
    default:
      return [{}];
  }
}
