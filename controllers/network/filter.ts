import { filterPaths } from '../../resources/network-layout.ts';
import { bootPlace, scriptFile, scriptPath, TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import { type Node, nodes } from '../../resources/records/node.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { type Filter, renderNodeSets, renderTable } from './nftables.ts';

const SCRIPT = scriptPath('filter/filter');
const SERVICE = shapeId.service(serviceNames.filter);

/** Our one table. Without a `filter` it only serves the tunnel. */
export function tableShapes(view: View, { facts }: Node, filter: Filter | undefined, packages: Need[]): Shape[] {
  const trial = { group: 'filter' };
  const changes = { trial, reloads: [SERVICE] };
  const rules = { ...changes, validate: ['nft', '-c', '-f', '{}'], needs: packages };
  const files = [
    scriptFile(view, facts, 'filter/filter', changes),
    wholeFile(filterPaths.rules, renderTable(filter), rules),
  ];
  const others = filter && !filter.overlay ? [wholeFile(filterPaths.nodes, view.derive(nodeSets), rules)] : [];
  const service: Shape = {
    id: SERVICE,
    type: 'service',
    name: serviceNames.filter,
    run: {
      description: "The mesh's packet filter",
      oneshot: true,
      command: [SCRIPT, 'load'],
      reload: [SCRIPT, 'load'],
      stop: [SCRIPT, 'unload'],
      ...bootPlace(serviceNames.filter),
      // The distribution's own service starts by flushing every table.
      after: ['nftables'],
    },
    needs: files.map(({ id }) => ({ id })),
    after: others.map(({ id }) => id),
    trial: { ...trial, timeout: TRIAL_TIMEOUT, probe: [SCRIPT, 'check'] },
  };
  const keep: Shape = {
    id: shapeId.action('filter-keep'),
    type: 'action',
    command: [SCRIPT, 'load'],
    when: { check: [SCRIPT, 'check'], every: 30_000 },
    timeout: 60_000,
    needs: [{ id: SERVICE }],
  };
  return [...files, ...others, service, keep];
}

function nodeSets(view: View, _argument: string, tools: Tools): Content {
  const addresses = view
    .list(nodes)
    .flatMap(({ value: { spec, directAddress, leaving } }) =>
      leaving ? [] : [directAddress ?? '', spec.site?.address.split('/')[0] ?? ''],
    );
  return tools.content(renderNodeSets(addresses));
}
