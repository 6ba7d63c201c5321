import { ready } from '../../resources/sdk/conditions.ts';
import { compare } from '../../resources/digest.ts';
import { nodeName } from '../../resources/names.ts';
import { type Names, names, nodes, settings, settingsOf } from '../../resources/records/node.ts';
import { EVERY_NODE } from '../../resources/sdk/record.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { FileShape } from '../../resources/shapes/shape.ts';
import { type Context, sameKey, type Stage, type Step, type View } from '../../resources/sdk/stage.ts';

const HOSTS = '/etc/hosts';
const MARKER = 'meshwright';

export const namesStage: Stage<Names> = {
  writes: names,
  reads: [settings, nodes, seats, routes],
  sources: [sameKey(settings)],
  reconcile,
};

function reconcile(_key: string, { view, tools }: Context<Names>): Step<Names> {
  const { suffix, link } = settingsOf(view);
  // The link and the tunnel are dialled by name too. Those names must keep their public address, or both would loop.
  const dialled = new Set([URL.parse(link)?.hostname, ...view.list(nodes).map(({ value }) => value.spec.endpoint)]);
  const addresses = new Map(
    view
      .list(nodes)
      .map(({ key, value }) => [
        key,
        holderOf(view, 'mesh-overlay', key) ? value.address : (value.directAddress ?? value.address),
      ]),
  );
  const value: Names = {
    suffix,
    nodes: [...addresses].map(([name, address]) => ({ name, address })),
    routes: view.derive(routedNames).flatMap(({ name, node, internal }) => {
      const address = addresses.get(node);
      return address && !dialled.has(name) ? [{ name, address, internal }] : [];
    }),
  };
  const lines = [
    ...value.nodes.map(({ name, address }) => `${address} ${nodeName(name, suffix)} ${name}\n`),
    ...value.routes.map(({ name, address }) => `${address} ${name}\n`),
  ];
  const block: FileShape = {
    id: shapeId.part(HOSTS, MARKER),
    type: 'file',
    form: 'block',
    path: HOSTS,
    marker: MARKER,
    content: tools.content(lines.join('')),
  };
  const summary = `${value.nodes.length} nodes and ${value.routes.length} routed names`;
  return { value, shapes: { [EVERY_NODE]: [block] }, conditions: [ready('Composed', summary)] };
}

/** Each name once. Where several edges serve one public name, the first of them answers for it inside the mesh. */
function routedNames(view: View): { name: string; node: string; internal: boolean }[] {
  const all = view.list(routes).flatMap(({ value }) => value.names);
  all.sort((a, b) => compare(a.name, b.name) || compare(a.node, b.node));
  return all
    .filter(({ name }, index) => name !== all[index - 1]?.name)
    .map(({ name, node, internal }) => ({ name, node, internal }));
}
