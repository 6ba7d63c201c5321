import type * as z from 'zod';
import { quoted } from '../schema/fields.ts';
import { hintFor } from './hints.ts';
import { fieldName, type Path } from './problem.ts';
import { closest, didYouMean } from './suggest.ts';
import { isMapping } from './values.ts';

type Issue = z.core.$ZodIssue;

export interface Finding {
  path: Path;
  /** Set when the key is at fault, not its value. */
  part?: 'key';
  message: string;
  fix: string;
}

/** Checks the value at `path` of a document, and words what is wrong with it for the person who typed it. */
export function check<Value>(
  schema: z.ZodType<Value>,
  root: unknown,
  path: Path,
  findings: Finding[],
): Value | undefined {
  const result = schema.safeParse(valueAt(root, path) ?? {});
  if (result.success) return result.data;
  findings.push(...explainAll(result.error.issues, root, path));
  return undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, step) => (value as Record<PropertyKey, unknown> | undefined)?.[step], root);
}

function explainAll(issues: readonly Issue[], root: unknown, above: Path): Finding[] {
  // A misspelt key is one mistake, though it also leaves the right one missing.
  const misspelt = issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? [issue.path.join('.')] : []));
  const follows = (issue: Issue): boolean =>
    valueAt(root, [...above, ...issue.path]) === undefined
      ? misspelt.includes(issue.path.slice(0, -1).join('.'))
      : issue.code === 'custom' && misspelt.includes(issue.path.join('.'));
  return issues
    .filter((issue) => issue.code === 'unrecognized_keys' || !follows(issue))
    .flatMap((issue) => explain(issue, root, [...above, ...issue.path]));
}

function explain(issue: Issue, root: unknown, path: Path): Finding[] {
  const value = valueAt(root, path);
  const found = (cause: string, fix: string): Finding[] => [{ path, message: `${fieldName(path)} ${cause}`, fix }];
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => unknownKey(key, issue.message.split(' '), path));
  if (issue.code === 'custom') return [custom(issue.message, path)];
  if (issue.code === 'invalid_key')
    return [{ ...custom(messageIn(issue.issues), path.slice(0, -1)), path, part: 'key' }];
  const only = issue.code === 'invalid_value' && issue.values.length === 1 ? `: ${String(issue.values[0])}` : '';
  if (value === undefined) return found('is missing', `Add \`${String(path.at(-1))}${only}\`.`);
  if (value === null)
    return found('has no value', 'Give it one, or remove it. Empty text is "", and an empty mapping {}.');
  if (issue.code === 'invalid_union') {
    const fitting = issue.errors.filter((branch) => expectedBy(branch).length === 0);
    if (fitting.length > 0) return explainAll(likeliest(fitting), root, path);
  }
  const expected = [...new Set(expectedBy([{ ...issue, path: [] }]))];
  if (expected.length === 0) return found(`is not valid: ${issue.message}`, 'See `mesh explain` for what it takes.');
  return found(`must be ${either(expected)}, not ${sortOf(value)}`, wayTo(expected, value));
}

function custom(text: string, path: Path): Finding {
  const [cause = '', fix = 'See `mesh explain` for what it takes.'] = text.split('\n');
  return { path, message: `${fieldName(path)}${cause.startsWith('"') ? ':' : ''} ${cause}`, fix };
}

function messageIn([issue]: readonly Issue[]): string {
  return issue?.code === 'invalid_union' ? messageIn(issue.errors[0] ?? []) : (issue?.message ?? 'is not valid');
}

function unknownKey(key: string, known: string[], above: Path): Finding {
  const message = `${above.length > 0 ? fieldName(above) : 'a resource'} has no field ${quoted(key)}`;
  const spaced = /^[\w.-]+(:\S|=)/.test(key) ? 'Write it as `key: value`, with a space after the colon.' : undefined;
  const indent = known.includes('spec') && !closest(key, known) ? 'Indent it under `spec` or `metadata`.' : undefined;
  return {
    path: [...above, key],
    part: 'key',
    message,
    fix: spaced ?? hintFor(key) ?? indent ?? didYouMean(key, known),
  };
}

/** Of a field's forms, the one with the fewest strange keys. If none knows any, all their keys count. */
function likeliest(branches: Issue[][]): Issue[] {
  const strange = (branch: Issue[]): z.core.$ZodIssueUnrecognizedKeys | undefined =>
    branch.filter((issue) => issue.code === 'unrecognized_keys').find((issue) => issue.path.length === 0);
  const count = (branch: Issue[]): number => strange(branch)?.keys.length ?? 0;
  const sorted = branches.toSorted((a, b) => count(a) - count(b));
  const tied = sorted.filter((branch) => count(branch) === count(sorted[0]!));
  const keys = strange(tied[0]!);
  if (!keys || tied.length === 1) return tied[0]!;
  const same = tied.every((branch) => strange(branch)!.keys.join() === keys.keys.join());
  const known = tied.map((branch) => strange(branch)!.message);
  if (same) return [{ ...keys, message: known.join(' ') }];
  const forms = either(known.map((form) => `{${form.replaceAll(' ', ', ')}}`));
  return [{ code: 'custom', path: [], message: `mixes two forms\nWrite one of ${forms}.` }];
}

const SORTS: Record<string, string> = { object: 'a mapping', record: 'a mapping', array: 'a list' };

/** What a form wanted, if it turned the value down for its sort alone. */
function expectedBy(branch: readonly Issue[]): string[] {
  const [issue] = branch;
  if (!issue || issue.path.length > 0) return [];
  if (issue.code === 'invalid_type') return [SORTS[issue.expected] ?? 'a single value'];
  if (issue.code === 'invalid_value') return issue.values.map((value) => JSON.stringify(value));
  const each = issue.code === 'invalid_union' ? issue.errors.map(expectedBy) : [];
  return each.every((sorts) => sorts.length > 0) ? each.flat() : [];
}

function wayTo(expected: string[], value: unknown): string {
  const words = expected.filter((sort) => sort.startsWith('"')).map((word) => word.slice(1, -1));
  if (typeof value !== 'object' && closest(String(value), words)) return didYouMean(String(value), words);
  if (expected.includes('a list') && typeof value !== 'object') return `Write it as [${String(value).slice(0, 60)}].`;
  if (expected.includes('a list')) return 'Start each item with "- ".';
  if (expected.includes('a mapping'))
    return 'Write `key: value` lines below it, or {}. `mesh explain` lists the fields.';
  return !expected.includes('a single value')
    ? `Write ${expected.length > 1 ? 'one of those' : expected.join('')}.`
    : 'If it is text that holds ": " or starts with { or [, quote it.';
}

function sortOf(value: unknown): string {
  return Array.isArray(value) ? 'a list' : isMapping(value) ? 'a mapping' : quoted(String(value));
}

function either(words: string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');
}
