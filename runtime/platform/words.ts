const UNITS: [string, number][] = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
];

/** In the largest unit of which there are two. */
export function span(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, each]) => milliseconds >= 2 * each) ?? UNITS.at(-1)!;
  return `${Math.max(0, Math.floor(milliseconds / size))}${unit}`;
}

export function ago(time: number | string | undefined): string {
  return time === undefined ? '' : `${span(Date.now() - new Date(time).getTime())} ago`;
}

export function timestamp(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? 'an unknown time' : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

export function expiry(time: number): string {
  const left = time - Date.now();
  const day = timestamp(time).slice(0, 10);
  return left > 0 ? `expires ${day} (in ${span(left)})` : `expired ${day} (${ago(time)})`;
}

export function count(amount: number, noun: string, nouns = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : nouns}`;
}

export function some(names: string[], most = 5): string {
  return names.length <= most + 1
    ? names.join(', ')
    : `${names.slice(0, most).join(', ')} and ${names.length - most} more`;
}

export function pairs(map: Record<string, string> = {}): string {
  return Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
