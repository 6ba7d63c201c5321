import { isUtf8 } from 'node:buffer';
import { equal } from '../../resources/digest.ts';
import type { FileShape } from '../../resources/shapes/shape.ts';
import { isSecret } from '../../resources/shapes/text.ts';
import { hasSameContent, isFile, type Thing } from './disk.ts';
import { parseKeys } from './json-keys.ts';
import { type Plan, textOf } from './plan.ts';

const MOST_LINES = 200;

/** What a plan would replace of the machine's own, as a diff. `ourKeys` are JSON keys that we have set before. */
export async function conflictOf(
  shape: FileShape,
  { found, wanted }: Plan,
  ourKeys: string[],
): Promise<string | undefined> {
  if (found.kind === 'absent' || shape.form === 'block') return undefined;
  if (shape.form === 'json') {
    const [theirs, next] = [parseKeys(textOf(found), shape.path), parseKeys(textOf(wanted), shape.path)];
    const clashing = Object.keys(shape.keys).filter(
      (key) => key in theirs && !ourKeys.includes(key) && !equal(theirs[key], next[key]),
    );
    if (clashing.length === 0) return undefined;
    // The operator's other keys are none of our business, and may hold a password.
    const only = (keys: Record<string, unknown>): string =>
      clashing.map((key) => `"${key}": ${JSON.stringify(keys[key])}\n`).join('');
    return diff(shape.path, only(theirs), only(next));
  }
  if (isFile(found) && isFile(wanted) ? hasSameContent(found, wanted) : equal(found, wanted)) return undefined;
  if (shape.form === 'whole' && isSecret(shape.content))
    return `${shape.path} differs. It holds a secret, so no line is shown.\n`;
  if (found.kind === 'file' && (found.mode & 0o004) === 0)
    return `${shape.path} differs. It is private, so no line is shown.\n`;
  if (found.kind === 'large' || wanted.kind === 'large') return `${shape.path} differs. It is too large to be shown.\n`;
  return diff(shape.path, shown(found), shown(wanted));
}

function shown(thing: Thing): string {
  if (thing.kind === 'link') return `(a link to ${thing.target})\n`;
  return thing.kind === 'file' && (!isUtf8(thing.bytes) || thing.bytes.includes(0))
    ? `(${thing.bytes.length} bytes of binary)\n`
    : textOf(thing);
}

async function diff(path: string, from: string, to: string): Promise<string> {
  const { createTwoFilesPatch } = await import('diff');
  const patch = createTwoFilesPatch(`${path} (on the machine)`, `${path} (declared)`, from, to, undefined, undefined, {
    maxEditLength: 2000,
  });
  if (patch === undefined) return `${path} differs in more lines than can be shown.\n`;
  const lines = patch
    .split('\n')
    .filter((line) => !line.startsWith('===='))
    .map((line) => line.slice(0, 400));
  return lines.length > MOST_LINES
    ? `${lines.slice(0, MOST_LINES).join('\n')}\n… and ${lines.length - MOST_LINES} more lines\n`
    : lines.join('\n');
}
