/** The known word that was most likely meant, if any is close. */
export function closest(typed: string, known: Iterable<string>): string | undefined {
  const plain = simplify(typed);
  let best: string | undefined;
  let least = Math.min(3, Math.max(1, Math.floor(plain.length / 3))) + 1;
  for (const word of known) {
    const other = simplify(word);
    const apart = Math.abs(other.length - plain.length) < least ? distance(plain, other) : least;
    if (apart < least) [best, least] = [word, apart];
  }
  return best;
}

/** A way out for a word that is not one of `known`. */
export function didYouMean(typed: string, known: readonly string[], otherwise = 'Remove it.'): string {
  const meant = closest(typed, known);
  if (meant) return `Did you mean "${meant}"?${meant.toLowerCase() === typed.toLowerCase() ? ' Case matters.' : ''}`;
  return known.length > 0 ? `Use one of: ${known.slice(0, 30).join(', ')}.` : otherwise;
}

function simplify(word: string): string {
  return word.toLowerCase().replace(/[_-]/g, '');
}

/** Edits apart, where swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const [above, row] = [rows[i - 1]!, [i]];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replaced = above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(above[j]! + 1, row[j - 1]! + 1, replaced, swapped ? rows[i - 2]![j - 2]! + 1 : Infinity);
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}
