import { z } from 'zod';

/** Checks an answer of a route, or a line of its stream, against the document alone, as another program would. */
export function validatorOf(document, key, status = undefined) {
  const [method, path] = key.split(' ');
  const { responses } = document.paths[path][method.toLowerCase()];
  const response = responses[status] ?? responses[200] ?? responses[101];
  const schema = response['x-result'] ?? Object.values(response.content)[0].schema;
  const text = JSON.stringify({ ...schema, $defs: document.components.schemas });
  return z.fromJSONSchema(JSON.parse(text.replaceAll('#/components/schemas/', '#/$defs/')));
}
