import { type Kind, kindOf } from '../kinds/index.ts';

export interface Named {
  kind: Kind;
  name: string;
}

/** In one document, where the --- between resources was forgotten. */
const MOST = 50;

/** Which resources a text was meant to hold. It goes by the words, because the text may not parse. */
export function guessResources(text: string): Named[] {
  return text.split(/^---(?=\s)/m).flatMap((document) => {
    const code = document.replace(/(^|\s)#.*/g, '');
    const kinds = [...code.matchAll(wordAfter('kind'))].flatMap((match) => kindOf(match[1]!) ?? []);
    const metadata = code.split(/\bmetadata["']?\s{0,9}:/i).slice(1);
    return kinds.slice(0, MOST).flatMap((kind, at) => {
      const name = wordAfter('name').exec((metadata[at] ?? '').replace(/labels["']?: *\{[^{}]*\}/, ''))?.[1];
      return name ? [{ kind, name: name.toLowerCase() }] : [];
    });
  });
}

function wordAfter(key: string): RegExp {
  return new RegExp(`(?<![\\w./-])${key}["']?\\s{0,9}:\\s{0,9}["'“‘]?([a-z0-9][a-z0-9-]{0,62})(?![\\w-])`, 'gi');
}
