import { Failure } from '../../../resources/failure.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import type { Where } from '../command.ts';
import type { ContentStore } from '../../plane/state/state.ts';
import { warnOf } from './get.ts';
import { openMesh } from '../../plane/status/open.ts';
import { lookAtPlane } from '../../plane/status/plane.ts';
import { Records } from '../../plane/status/records.ts';
import { requireStatus } from '../../plane/status/subjects.ts';
import { asText, jsonOf, withoutSecrets, yamlOf } from './text/data.ts';

const LONGEST_TEXT = 1024 * 1024;

export async function render(word: string, options: Where & { output?: 'json' | 'yaml' }): Promise<void> {
  const name = word.replace(/^nodes?\//i, '');
  const opened = openMesh(options);
  warnOf(await lookAtPlane(opened));
  const records = new Records(opened.state);
  requireStatus(records, { kind: 'Node', name });
  const declaration = records.value(declarations, name)?.declaration;
  if (!declaration) throw new Failure(`${name} has no declaration yet.`, `\`mesh describe node ${name}\` says why.`, 1);
  const shapes = declaration.shapes.map((shape) => readable(shape, opened.state.content));
  process.stdout.write((options.output === 'json' ? jsonOf : yamlOf)({ ...declaration, shapes }));
}

/** With its id first, its secrets hidden, and a file's text in place of its digest. */
export function readable(shape: Shape, content: ContentStore): Record<string, unknown> {
  const { id, type, ...rest } = withoutSecrets(shape);
  const blob =
    'content' in shape && typeof shape.content === 'object' && 'blob' in shape.content ? shape.content.blob : undefined;
  const bytes = blob === undefined ? undefined : content.get(blob);
  const text = bytes && bytes.length <= LONGEST_TEXT ? asText(bytes) : undefined;
  return { id, type, ...rest, ...(text === undefined ? {} : { content: text }) };
}
