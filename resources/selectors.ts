import type { Selector } from './kinds/index.ts';

export function selects(selector: Selector | 'all', labels: Record<string, string>): boolean {
  return selector === 'all' || Object.entries(selector.matchLabels).every(([key, value]) => labels[key] === value);
}
