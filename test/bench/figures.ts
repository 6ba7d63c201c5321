/** One line of the report. Without a target it only informs. */
export interface Figure {
  work: string;
  measured: string;
  target?: string;
  met?: boolean;
  /** Too long for a column. */
  note?: string;
}

/** By work and then by tool, each round's milliseconds. */
export type Samples = Record<string, Record<string, number[]>>;

export interface Options {
  rounds: number;
  /** Seconds over which an idle process is watched. */
  idle: number;
  peers: string[];
}

export function median(values: number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function record(samples: Samples, work: string, tool: string, value: number): void {
  ((samples[work] ??= {})[tool] ??= []).push(value);
}

/** Each tool's median, with its range and its number of rounds. */
export function timings(samples: Samples, work: string): Figure[] {
  return Object.entries(samples[work] ?? {}).map(([tool, values]) => {
    const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map(Math.round);
    return { work: `${work}: ${tool}`, measured: `${middle} ms (${least}–${most}, n=${values.length})` };
  });
}

/** When each step of Meshwright's was first seen, in milliseconds after the save. */
export function steps(samples: Samples, work: string): Figure {
  const medians = Object.entries(samples[`${work}, steps`] ?? {}).map(([step, times]) => ({ step, at: median(times) }));
  const list = medians.sort((a, b) => a.at - b.at).map(({ step, at }) => `${step} ${Math.round(at)}`);
  return { work: `${work}: steps of mesh`, measured: '', note: list.join(', ') };
}

/** Meshwright's median over a peer's. A `limit` of 1 means ahead of it. A peer that did not run gives no verdict. */
export function against(samples: Samples, work: string, peer: string, limit: number): Figure[] {
  const { mesh, [peer]: theirs } = samples[work] ?? {};
  if (!mesh || !theirs) return [];
  return [atMost(`${work}: mesh / ${peer}`, median(mesh) / median(theirs), limit, 'x')];
}

export function atMost(work: string, value: number, limit: number, unit: string): Figure {
  const shown = Number(value.toPrecision(3));
  return { work, measured: `${shown}${unit}`, target: `at most ${limit}${unit}`, met: value <= limit };
}

export function table(figures: Figure[]): string {
  const verdict = ({ met }: Figure) => (met === undefined ? '' : met ? 'met' : 'MISSED');
  const rows = figures.map((figure) => [figure.work, figure.measured, figure.target ?? '', verdict(figure)]);
  const width = (column: number) => Math.max(...rows.map((row) => row[column]!.length));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(width(column))).join('  ');
  return rows.map((row, index) => `${`${line(row).trimEnd()}  ${figures[index]!.note ?? ''}`.trimEnd()}\n`).join('');
}
