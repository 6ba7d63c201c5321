import type { Mark } from '../state/state.ts';

/**
 * What a set of inputs has seen between them, by journal, and whether they agree on it. While two of them disagree,
 * one has acted on an edit that the other has not, and a stage that ran now would see half of it.
 */
export function combine(marks: Map<string, Mark | undefined>): { seen: Record<string, number>; agreed: boolean } {
  const seen: Record<string, number> = {};
  let agreed = true;
  for (const [journal, mark] of marks) {
    // The link's journals have no mark until something has happened. Every other writer commits once at its start.
    if (!mark && journal !== 'request') agreed = false;
    for (const [name, revision] of Object.entries({ ...mark?.seen, [journal]: mark?.revision ?? 0 })) {
      if (name in seen && seen[name] !== revision) agreed = false;
      seen[name] = Math.min(seen[name] ?? revision, revision);
    }
  }
  return { seen, agreed };
}

/** The journals whose writers have yet to finish with what `since` shows. `mesh wait` waits until there are none. */
export function behind(marks: Map<string, Mark | undefined>, since: Map<string, Mark | undefined>): string[] {
  return [...marks]
    .filter(([journal, mark]) =>
      mark
        ? Object.entries(mark.seen).some(([name, revision]) => revision < (since.get(name)?.revision ?? 0))
        : journal !== 'request',
    )
    .map(([journal]) => journal);
}
