// The parts that every kind is made of. A failed check says "cause\nfix": the parser adds the field and its position.
import * as z from 'zod';

/** A strict mapping. A key with nothing after it is a key that is absent. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> {
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined;
  return z.preprocess(withoutNulls, z.strictObject(shape, { error }));
}

export function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item).prefault([]);
}

export function map<Item>(key: z.ZodType<string>, item: z.ZodType<Item>): z.ZodType<Record<string, Item>> {
  return z.record(key, item).prefault({});
}

/** A list in which an item that is written twice counts once. */
export function set(item: z.ZodType<string>): z.ZodType<string[]> {
  return z
    .array(item)
    .transform((items) => [...new Set(items)])
    .prefault([]);
}

/**
 * A single value, read from the text that was typed. `read` answers undefined for what it does not accept.
 * `what` is its type in `mesh explain`, and `fix` says how to write one, in errors and in the field reference.
 */
export function scalar<Value>(what: string, fix: string, read: (typed: string) => Value | undefined): z.ZodType<Value> {
  return z
    .union([z.string(), z.number(), z.boolean()])
    .transform((input, context) => {
      const value = read(String(input));
      if (value !== undefined) return value;
      refuse(context, [], `${quoted(String(input))} is not ${what}`, fix);
      return z.NEVER;
    })
    .meta({ title: what.replace(/^an? /, ''), $comment: fix });
}

export function matching(what: string, fix: string, pattern: RegExp): z.ZodType<string> {
  return scalar(what, fix, (typed) => (pattern.test(typed) ? typed : undefined));
}

export function whole(what: string, least: number, most: number): z.ZodType<number> {
  return scalar(what, `Write a whole number from ${least} to ${most}.`, (typed) =>
    /^\d+$/.test(typed) && Number(typed) >= least && Number(typed) <= most ? Number(typed) : undefined,
  ).meta({ title: what.replace(/^an? /, ''), minimum: least, maximum: most });
}

export function refuse(context: z.core.ParsePayload, path: PropertyKey[], cause: string, fix: string): void {
  context.issues.push({ code: 'custom', path, input: context.value, message: `${cause}\n${fix}` });
}

/** Safe to print, whatever was typed. */
export function quoted(typed: string): string {
  return JSON.stringify(typed.length > 80 ? `${typed.slice(0, 77)}...` : typed);
}

export const text = scalar('text', 'Remove the NUL character.', (typed) =>
  typed.includes('\0') ? undefined : typed,
).meta({ title: 'text', $comment: 'It is taken as typed: `1.10`, `0644`, `no` and `22:22` need no quotes.' });

export const flag = scalar('true or false', 'Write true or false.', (typed) =>
  /^(true|yes|on)$/i.test(typed) ? true : /^(false|no|off)$/i.test(typed) ? false : undefined,
).meta({ title: 'true or false', examples: [true, false], $comment: '`yes`, `no`, `on` and `off` work too.' });

function withoutNulls(input: unknown): unknown {
  if (input === null) return {};
  if (typeof input !== 'object' || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}
