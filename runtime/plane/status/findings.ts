import type { Finding, FindingList, Impact, Trouble } from '../../protocol/api/status.ts';
import { sentenceOf } from '../../protocol/api/wording.ts';
import { byGravity } from './cause.ts';
import { mergeImpacts } from './impact.ts';

/** Merges troubles that have one cause, or the same cause on several nodes. The gravest come first. */
export function findingsOf(troubles: { ref?: string; trouble: Trouble }[]): Finding[] {
  const merged = new Map<
    string,
    { trouble: Trouble; affects: Set<string>; nodes: Set<string>; impacts: Set<Impact> }
  >();
  for (const { ref, trouble } of troubles) {
    const gist = gistOf(trouble);
    const found = merged.get(gist) ?? { trouble, affects: new Set(), nodes: new Set(), impacts: new Set() };
    merged.set(gist, found);
    if (trouble.impact) found.impacts.add(trouble.impact);
    if (ref) found.affects.add(ref);
    if (trouble.node && sentenceOf(trouble) !== sentenceOf(found.trouble)) found.nodes.add(trouble.node);
  }
  return [...merged.values()]
    .map(({ trouble, affects, nodes, impacts }) => ({
      trouble: impacts.size > 0 ? { ...trouble, impact: mergeImpacts([...impacts]) } : trouble,
      affects: [...affects],
      likewise: [...nodes],
    }))
    .sort((a, b) => byGravity(a.trouble, b.trouble));
}

export function listOf(findings: Finding[], most: number): FindingList {
  const alsoAffected = [...new Set(findings.slice(most).flatMap(({ affects }) => affects))];
  return { items: findings.slice(0, most), total: findings.length, alsoAffected };
}

function gistOf(trouble: Trouble): string {
  const { node, cause, away } = trouble;
  if (away) return cause.reason;
  return sentenceOf(trouble)
    .split(/([a-z0-9-]+)/)
    .map((word) => (word === node ? '*' : word))
    .join('');
}
