import { Failure } from '../../../resources/failure.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import type { ContentStore } from '../state/state.ts';
import type { Records } from './records.ts';
import { asText, withoutSecrets } from './secrets.ts';
import { requireStatus } from './subjects.ts';

type Readable = Pick<Shape, 'id' | 'type'> & Record<string, unknown>;

const LONGEST_TEXT = 1024 * 1024;

export function declarationOf(records: Records, name: string, content: ContentStore): { shapes: Readable[] } {
  requireStatus(records, { kind: 'Node', name });
  const declaration = records.value(declarations, name)?.declaration;
  if (!declaration) throw new Failure(`${name} has no declaration yet.`, `\`mesh describe node ${name}\` says why.`, 1);
  return { ...declaration, shapes: declaration.shapes.map((shape) => readable(shape, content)) };
}

/** With its id first, its secrets hidden, and a file's text in place of its digest. */
export function readable(shape: Shape, content: ContentStore): Readable {
  const { id, type, ...rest } = withoutSecrets(shape);
  const blob =
    'content' in shape && typeof shape.content === 'object' && 'blob' in shape.content ? shape.content.blob : undefined;
  const bytes = blob === undefined ? undefined : content.get(blob);
  const text = bytes && bytes.length <= LONGEST_TEXT ? asText(bytes) : undefined;
  return { id, type, ...rest, ...(text === undefined ? {} : { content: text }) };
}
