import { Failure } from '../../../resources/failure.ts';
import type { Where } from '../command.ts';

export interface OnNode extends Where {
  node?: string;
}

/** Reads `NAME`, `NAME/PART` and `NAME PART`, each also after `assignment/`. */
export function splitTarget(word: string, next?: string): { name: string; part?: string } {
  const [name = '', ...rest] = word.replace(/^assignments?\/(?=.)/i, '').split('/');
  if (rest.length > 0 && next !== undefined)
    throw new Failure(`"${next}" is one word too many.`, `Write ${word}, or ${name} ${next}.`);
  return { name, part: rest.length > 0 ? rest.join('/') : next };
}
