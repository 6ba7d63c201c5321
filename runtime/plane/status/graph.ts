import { referencesOf } from '../../../resources/kinds/references.ts';
import { instances } from '../../../resources/records/instance.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { releases } from '../../../resources/records/release.ts';
import { routes } from '../../../resources/records/route.ts';
import { seats } from '../../../resources/records/seat.ts';
import type { Graph, Subject, SubjectKind } from '../../protocol/api/status.ts';
import { refOf } from '../../protocol/api/wording.ts';
import type { Records } from './records.ts';
import { statusOf } from './status.ts';
import { mainKinds } from './subject.ts';
import { subjectsOf } from './subjects.ts';

/** A part of the graph, in which a box's group is still the name of its node. */
type Piece = Pick<Graph, 'boxes' | 'arrows'>;

const NOTHING: Piece = { boxes: [], arrows: [] };
const furtherKinds = mainKinds.filter((kind) => kind !== 'Node' && kind !== 'Assignment');

export function* piecesOf(records: Records): Generator<Piece> {
  for (const key of records.keys(instances)) yield records.derive(instancePiece, key);
  for (const key of records.keys(routes)) yield records.derive(routePiece, key);
  for (const { kind, name } of subjectsOf(
    records,
    furtherKinds.map((each) => ({ kind: each })),
  ))
    yield records.derive(resourcePiece, `${kind}/${name}`);
}

/** Nodes as frames around their instances, with what each binds or depends on, and the names that lead to it. */
export function meshGraph(records: Records): Graph {
  const pieces = [...piecesOf(records)];
  const boxes = [...new Map(pieces.flatMap((piece) => piece.boxes).map((box) => [box.id, box])).values()];
  const framed = new Set(boxes.map(({ group }) => group));
  const bare = records.keys(nodes).filter((node) => !framed.has(node));
  return {
    name: records.value(settings, 'mesh')?.name ?? 'mesh',
    boxes: [...boxes, ...bare.map((node) => ({ id: node, label: 'nothing assigned', group: node }))].map((box) =>
      box.group === undefined ? box : { ...box, group: records.derive(frameOf, box.group) },
    ),
    arrows: pieces.flatMap(({ arrows }) => arrows),
  };
}

function frameOf(records: Records, node: string): string {
  const state = records.document(nodes, node)?.state ?? 'unknown';
  return state === 'linked' ? node : `${node} (${state})`;
}

function instancePiece(records: Records, key: string): Piece {
  const { value, state } = records.document(instances, key) ?? {};
  if (!value || state === 'passed') return NOTHING;
  const [trouble] = statusOf(records, { kind: 'Instance', name: key }).troubles;
  const held = (value.admitted?.seats ?? []).filter(
    (seat) => !seat.includes('.') && records.value(seats, seat)?.holder?.instance === key,
  );
  const label = [value.assignment, ...held.map((seat) => `holds ${seat}`), ...(trouble ? [trouble.cause.reason] : [])];
  const bindings = Object.entries(records.value(releases, key)?.bindings ?? {});
  return {
    boxes: [{ id: key, label: label.join('\n'), group: value.node, look: trouble && 'troubled' }],
    arrows: [
      ...bindings.map(([provision, { provider }]) => ({ from: key, to: provider, label: provision })),
      ...(value.admitted?.dependsOn ?? []).map((to) => ({ from: key, to, label: 'depends on' })),
    ],
  };
}

function routePiece(records: Records, key: string): Piece {
  const route = records.value(routes, key);
  if (!route || route.names.length === 0) return NOTHING;
  const { target, node, names, serving, reach, internal } = route;
  const to = 'instance' in target ? target.instance : `${node}:${target.port}`;
  return {
    boxes: [
      ...('port' in target ? [{ id: to, label: `port ${target.port}`, group: node }] : []),
      { id: `//${internal}`, label: names.map(({ name }) => name).join('\n'), look: 'round' },
    ],
    arrows: [{ from: `//${internal}`, to, label: `${reach}, by ${serving}` }],
  };
}

/** An assignment that it names is drawn as its instances. Anything else gets a box, unless it has one. */
function resourcePiece(records: Records, ref: string): Piece {
  const [kind, name = ''] = ref.split('/');
  const status = statusOf(records, { kind: kind as SubjectKind, name });
  if (!status.exists) return NOTHING;
  const [from, [trouble]] = [refOf(status), status.troubles];
  const named = status.resource ? referencesOf(status.resource) : [];
  const idsOf = (to: Subject): string[] => (to.kind === 'Assignment' ? records.instancesOf(to.name) : [refOf(to)]);
  const boxless = named.filter((to) => to.kind !== 'Assignment' && !furtherKinds.some((each) => each === to.kind));
  return {
    boxes: [
      { id: from, label: trouble ? `${from}\n${trouble.cause.reason}` : from, look: trouble && 'troubled' },
      ...boxless.map((to) => ({ id: refOf(to), label: refOf(to), group: to.kind === 'Node' ? to.name : undefined })),
    ],
    arrows: named.flatMap((to) => idsOf(to).map((id) => ({ from, to: id, label: to.path.slice(1).join('.') }))),
  };
}
