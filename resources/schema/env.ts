import * as z from 'zod';
import { fields, matching, text, whole } from './fields.ts';
import { name, variable } from './words.ts';

const template = fields({
  template: text.describe('A Liquid template, which can read node, env, endpoints, routes, seats and nodes.'),
});

const sources = [
  text,
  fields({
    generate: fields({
      bytes: whole('a number of bytes', 4, 1024).default(32).describe('How many random bytes it holds.'),
    }).describe('A random secret. It is made once, and changes only when you rotate it.'),
  }),
  fields({ secret: name.describe('The name of a Secret, as given to `mesh secret set`.') }),
  fields({
    node: matching(
      'a field of a node',
      'Write a path such as values.tz, name or address.',
      /^[\w-]+(\.[\w-]+)*$/,
    ).describe('A field of the node that it runs on, such as values.tz.'),
  }),
  template,
] as const;

/** What an assignment may set a variable to. */
export const envValue = z.union(sources);
export type EnvValue = z.output<typeof envValue>;

/** What a module may declare a variable as. */
export const envSource = z.union([
  ...sources,
  fields({
    required: z
      .literal(true)
      .describe('Only in a module: the variable has no default, so every assignment must set it.'),
  }),
]);
export type EnvSource = z.output<typeof envSource>;

const containerValue = z.union([text, fields({ from: variable.describe("One of the module's variables.") }), template]);
export type ContainerEnvValue = z.output<typeof containerValue>;

/** A list of names is short for a map in which each comes from the module's variable of that name. */
export const containerEnv: z.ZodType<Record<string, ContainerEnvValue>> = z.union([
  z.array(variable).transform((names) => Object.fromEntries(names.map((from) => [from, { from }]))),
  z.record(variable, containerValue),
]);
