import { ready } from '../../resources/sdk/conditions.ts';
import { wholeFile } from '../../resources/node-scripts.ts';
import { hostPaths } from '../../resources/paths.ts';
import { type Zone, zones } from '../../resources/records/network.ts';
import { names } from '../../resources/records/node.ts';
import { EVERY_NODE } from '../../resources/sdk/record.ts';
import type { Content } from '../../resources/shapes/text.ts';
import { sameKey, type Stage, type Tools, type View } from '../../resources/sdk/stage.ts';
import { renderNames } from './dnsmasq.ts';

/** Writes the names on every node, resolver or not, so that a resolver of the operator's choice can read them. */
export const zone: Stage<Zone> = {
  writes: zones,
  reads: [names],
  sources: [sameKey(names)],
  reconcile(_key, { view, tools }) {
    const served = view.get(names, 'mesh');
    const forDnsmasq = view.derive(namesForDnsmasq);
    if (!served || !forDnsmasq) return {};
    const asJson = tools.content(`${JSON.stringify({ format: 1, ...served }, undefined, 2)}\n`);
    return {
      value: { nodes: served.nodes.length, routes: served.routes.length },
      shapes: {
        [EVERY_NODE]: [
          wholeFile(hostPaths.etc('names.json'), asJson),
          wholeFile(hostPaths.etc('names.conf'), forDnsmasq),
        ],
      },
      conditions: [ready('Rendered', "The mesh's names are declared as data on every node")],
    };
  },
};

export function namesForDnsmasq(view: View, _argument: string, tools: Tools): Content | undefined {
  const served = view.get(names, 'mesh');
  return served && tools.content(renderNames(served));
}
