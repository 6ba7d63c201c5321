// Builds the parts of a description. Each gives none for what would be empty.
import type { Page as KindPage, Text, Tone } from '../../../../resources/sdk/kind.ts';
import type { Block, Facts } from '../../../protocol/api/description.ts';

/** What one kind adds to the description that all have. */
export interface Page extends KindPage {
  body?: Block[];
}

export function toned(tone: Tone, text: string): Text {
  return { text, tone };
}

export function factsOf(entries: Page['facts'] = {}): Facts {
  return Object.entries(entries).flatMap(([label, value]) => (value ? [{ label, value }] : []));
}

export function fields(entries: Page['facts']): Block[] {
  const facts = factsOf(entries);
  return facts.length > 0 ? [{ type: 'facts', facts }] : [];
}

export function table(rows: Text[][], header?: string[]): Block[] {
  return rows.length > 0 ? [{ type: 'table', header, rows }] : [];
}

export function sentences(all: Text[][]): Block[] {
  return all.length > 0 ? [{ type: 'sentences', sentences: all }] : [];
}

export function quoted(type: 'log' | 'diff', lines: string[]): Block[] {
  return lines.length > 0 ? [{ type, lines }] : [];
}

export function section(title: string, blocks: Block[]): Block[] {
  return blocks.length > 0 ? [{ type: 'section', title, blocks }] : [];
}

/** Says how much of them is worth showing, and the command that shows the rest. */
export function atMost(blocks: Block[], most: number, more?: string): Block[] {
  return blocks.map((block) => ({ ...block, most, more }));
}
