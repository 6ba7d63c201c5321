// `!reset` and `!override` say how a value is laid over that of an earlier file. The store's reader knows no tags.
import { isMap, isNode, isScalar, parseAllDocuments } from 'yaml';

export interface Tag {
  path: string[];
  name: 'reset' | 'override';
}

/** The text with spaces in place of these tags, so that all else stays where it was. */
export function withoutTags(text: string): { text: string; tags: Tag[] } {
  const tags: Tag[] = [];
  const visit = (node: unknown, path: string[]): void => {
    if (!isMap(node)) return;
    for (const { key, value } of node.items) {
      if (!isScalar(key) || !isNode(value)) continue;
      const below = [...path, String(key.value)];
      if (value.tag === '!reset' || value.tag === '!override') {
        const at = text.indexOf(value.tag, key.range![1]);
        text = text.slice(0, at) + ' '.repeat(value.tag.length) + text.slice(at + value.tag.length);
        tags.push({ path: below, name: value.tag === '!reset' ? 'reset' : 'override' });
      }
      visit(value, below);
    }
  };
  for (const { contents } of parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false })) visit(contents, []);
  return { text, tags };
}
