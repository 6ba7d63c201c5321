import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { contract } from './contract.ts';
import type { ErrorBody } from './errors.ts';
import { FRAMES, partsOf, type Route } from './route.ts';

type Schema = z.core.JSONSchema.BaseSchema;

export const errorBody: z.ZodType<ErrorBody> = z
  .object({
    error: z.object({
      message: z.string(),
      fix: z.string().optional().describe('The way out'),
      code: z.string().optional(),
      exitCode: z.literal([1, 2]).describe('1 is "no"; 2 is wrong usage or a failure to run'),
    }),
  })
  .meta({ id: 'Error' });

export function openApiDocument(): {
  openapi: string;
  info: object;
  paths: Record<string, object>;
  components: object;
} {
  const schemas: Record<string, unknown> = {};
  /** Schemas with an id become components. */
  const convert = (schema: z.ZodType, io: 'input' | 'output'): Schema => {
    const text = JSON.stringify(z.toJSONSchema(z.object({ schema }), { io, unrepresentable: 'any' }), (key, value) =>
      // A later release may add a field to an answer.
      key === 'additionalProperties' && value === false && io === 'output' ? undefined : value,
    );
    const { $defs, properties } = JSON.parse(text.replaceAll('"#/$defs/', '"#/components/schemas/')) as Schema;
    Object.assign(schemas, $defs);
    return properties!.schema as Schema;
  };
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [key, route] of Object.entries<Route>(contract)) {
    const { method, path } = partsOf(key);
    (paths[path] ??= {})[method.toLowerCase()] = operationOf(key, route, convert);
  }
  const description = 'Served on run/api.sock in the state folder. `x-role` is the least role that may call a route.';
  return {
    openapi: '3.1.0',
    info: { title: 'Meshwright', version: manifest.version, description },
    paths,
    components: { schemas },
  };
}

function operationOf(
  key: string,
  route: Route,
  convert: (schema: z.ZodType, io: 'input' | 'output') => Schema,
): object {
  const { method, path, parameters: inPath } = partsOf(key);
  const { properties = {}, required = [] } = convert(route.input, 'input');
  const fields = Object.entries(properties);
  const isParameter = (name: string): boolean => inPath.includes(name) || (method === 'GET' && route.mode !== 'duplex');
  const body = {
    type: 'object',
    properties: Object.fromEntries(fields.filter(([name]) => !isParameter(name))),
    required: required.filter((name) => !isParameter(name)),
  };
  const json = (schema: object, type = 'application/json'): object => ({ content: { [type]: { schema } } });
  const output = convert(route.output, 'output');
  const success = {
    plain: { 200: { description: 'The answer', ...json(output) } },
    stream: {
      200: { description: 'One JSON value a line. An Error ends it', ...json(output, 'application/x-ndjson') },
    },
    duplex: { 101: { description: `The connection now carries ${FRAMES}`, 'x-input': body, 'x-result': output } },
  }[route.mode ?? 'plain'];
  return {
    operationId: `${method.toLowerCase()}${path.slice('/v1'.length).replace(/\W+(\w?)/g, (_all, next: string) => next.toUpperCase())}`,
    summary: route.summary,
    'x-role': route.role,
    parameters: fields
      .filter(([name]) => isParameter(name))
      .map(([name, schema]) => ({
        name,
        in: inPath.includes(name) ? 'path' : 'query',
        required: required.includes(name),
        schema,
      })),
    ...(method !== 'GET' && route.mode !== 'duplex' && { requestBody: json(body) }),
    responses: { ...success, default: { description: 'Why not', ...json(convert(errorBody, 'output')) } },
  };
}
