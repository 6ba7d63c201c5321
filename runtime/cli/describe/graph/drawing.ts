export interface Box {
  id: string;
  label: string;
  /** The label of the frame that it is in. */
  group?: string;
  look?: 'round' | 'troubled';
}

export interface Arrow {
  from: string;
  to: string;
  label: string;
}

export interface Drawing {
  name: string;
  boxes: Box[];
  arrows: Arrow[];
  /** Of a machine: the state that it starts in. */
  initial?: string;
}

/** Several machines as frames of one drawing, since a renderer takes one from a file. */
export function together(name: string, machines: Drawing[]): Drawing {
  if (machines.length === 1) return machines[0]!;
  const framed = machines.map(({ name: group, boxes, arrows, initial = '' }) => {
    const own = (id: string): string => `${group}/${id}`;
    const steps = [{ from: '', to: initial, label: '' }, ...arrows];
    return {
      boxes: [{ id: '', label: '(start)' }, ...boxes].map((box) => ({ ...box, id: own(box.id), group })),
      arrows: steps.map(({ from, to, label }) => ({ from: own(from), to: own(to), label })),
    };
  });
  return { name, boxes: framed.flatMap(({ boxes }) => boxes), arrows: framed.flatMap(({ arrows }) => arrows) };
}

export function asMermaid(drawing: Drawing): string {
  const { boxes, arrows, initial } = drawing;
  if (initial !== undefined) {
    const steps = arrows.map(({ from, to, label }) => `  ${from} --> ${to}${label ? `: ${label}` : ''}`);
    // A state's first description is its title, so that is its name.
    const notes = boxes.flatMap(({ id, label }) =>
      label.includes('\n') ? label.split('\n').map((line) => `  ${id}: ${line}`) : [],
    );
    return lines([`%% ${drawing.name}`, 'stateDiagram-v2', `  [*] --> ${initial}`, ...steps, ...notes]);
  }
  // Names have dots and hyphens and may be keywords, so boxes are numbered.
  const ids = new Map(boxes.map(({ id }, index) => [id, `n${index}`]));
  const text = (label: string): string =>
    `"${label.replace(/["#<>&`]/g, (sign) => `#${sign.charCodeAt(0)};`).replaceAll('\n', '<br/>')}"`;
  const box = ({ id, label, look }: Box): string =>
    ids.get(id) + (look === 'round' ? `([${text(label)}])` : `[${text(label)}]${look ? `:::${look}` : ''}`);
  return lines([
    'flowchart LR',
    ...grouped(boxes, box, (group, index) => `subgraph g${index}[${text(group)}]`, 'end'),
    ...drawn(drawing).map(
      ({ from, to, label }) => `  ${ids.get(from)} -->${label && `|${text(label)}|`} ${ids.get(to)}`,
    ),
    ...(boxes.some(({ look }) => look === 'troubled') ? ['  classDef troubled stroke:#c00,stroke-width:2px'] : []),
  ]);
}

export function asDot(drawing: Drawing): string {
  const text = (label: string): string => JSON.stringify(label);
  const looks = { round: ', style=rounded', troubled: ', color=red' };
  const box = ({ id, label, look }: Box): string => `${text(id)} [label=${text(label)}${look ? looks[look] : ''}];`;
  const start = drawing.initial === undefined ? [] : ['  "" [shape=point];', `  "" -> ${text(drawing.initial)};`];
  return lines([
    `digraph ${text(drawing.name)} {`,
    '  rankdir=LR;',
    '  node [shape=box];',
    ...grouped(drawing.boxes, box, (group, index) => `subgraph cluster_${index} { label=${text(group)};`, '}'),
    ...start,
    ...drawn(drawing).map(({ from, to, label }) => `  ${text(from)} -> ${text(to)} [label=${text(label)}];`),
    '}',
  ]);
}

function grouped(
  boxes: Box[],
  draw: (box: Box) => string,
  open: (group: string, index: number) => string,
  close: string,
): string[] {
  const groups = new Map<string | undefined, string[]>();
  for (const box of boxes) if (!groups.get(box.group)?.push(draw(box))) groups.set(box.group, [draw(box)]);
  return [...groups].flatMap(([group, members], index) =>
    group === undefined
      ? members.map((line) => `  ${line}`)
      : [`  ${open(group, index)}`, ...members.map((line) => `    ${line}`), `  ${close}`],
  );
}

/** Each arrow once, and only between boxes that there are. */
function drawn({ boxes, arrows }: Drawing): Arrow[] {
  const ids = new Set(boxes.map(({ id }) => id));
  const joined = arrows.filter(({ from, to }) => ids.has(from) && ids.has(to));
  return [...new Map(joined.map((arrow) => [JSON.stringify(arrow), arrow])).values()];
}

function lines(all: string[]): string {
  return `${all.join('\n')}\n`;
}
