import { instances } from '../../../../resources/records/instance.ts';
import { nodes, settings } from '../../../../resources/records/node.ts';
import { releases } from '../../../../resources/records/release.ts';
import { routes } from '../../../../resources/records/route.ts';
import { seats } from '../../../../resources/records/seat.ts';
import type { Where } from '../../command.ts';
import { warnOf } from '../get.ts';
import { openMesh } from '../../../plane/status/open.ts';
import { lookAtPlane } from '../../../plane/status/plane.ts';
import { Records } from '../../../plane/status/records.ts';
import { statusOf } from '../../../plane/status/status.ts';
import { type Arrow, asDot, asMermaid, type Box, type Drawing, together } from './drawing.ts';
import { machinesOf } from './machines.ts';

export async function graph(
  controller: string | undefined,
  options: Where & { output?: 'mermaid' | 'dot' },
): Promise<void> {
  const draw = options.output === 'dot' ? asDot : asMermaid;
  if (controller) return void process.stdout.write(draw(together(controller, await machinesOf(controller))));
  const opened = openMesh(options);
  warnOf(await lookAtPlane(opened));
  process.stdout.write(draw(meshDrawing(new Records(opened.state))));
}

/** Nodes as frames around their instances, with what each binds or depends on, and the names that lead to it. */
export function meshDrawing(records: Records): Drawing {
  const boxes = new Map<string, Box>();
  const arrows: Arrow[] = [];
  const frameOf = (node: string): string => {
    const state = records.document(nodes, node)?.state ?? 'unknown';
    return state === 'linked' ? node : `${node} (${state})`;
  };
  for (const { key, value, state } of records.list(instances)) {
    if (!value || state === 'passed') continue;
    const [trouble] = statusOf(records, { kind: 'Instance', name: key }).troubles;
    const held =
      value.admitted?.seats.filter(
        (seat) => !seat.includes('.') && records.value(seats, seat)?.holder?.instance === key,
      ) ?? [];
    const label = [
      value.assignment,
      ...held.map((seat) => `holds ${seat}`),
      ...(trouble ? [trouble.cause.reason] : []),
    ].join('\n');
    boxes.set(key, { id: key, label, group: frameOf(value.node), look: trouble && 'troubled' });
    const bindings = Object.entries(records.value(releases, key)?.bindings ?? {});
    arrows.push(...bindings.map(([provision, { provider }]) => ({ from: key, to: provider, label: provision })));
    arrows.push(...(value.admitted?.dependsOn ?? []).map((to) => ({ from: key, to, label: 'depends on' })));
  }
  for (const { value } of records.list(routes)) {
    if (!value || value.names.length === 0) continue;
    const { target, node, names, serving, reach, internal } = value;
    const to = 'instance' in target ? target.instance : `${node}:${target.port}`;
    if ('port' in target) boxes.set(to, { id: to, label: `port ${target.port}`, group: frameOf(node) });
    boxes.set(`//${internal}`, { id: `//${internal}`, label: names.map(({ name }) => name).join('\n'), look: 'round' });
    arrows.push({ from: `//${internal}`, to, label: `${reach}, by ${serving}` });
  }
  const framed = new Set([...boxes.values()].map(({ group }) => group));
  const bare = records.keys(nodes).filter((node) => !framed.has(frameOf(node)));
  const empty = bare.map((node) => ({ id: node, label: 'nothing assigned', group: frameOf(node) }));
  return { name: records.value(settings, 'mesh')?.name ?? 'mesh', boxes: [...boxes.values(), ...empty], arrows };
}
