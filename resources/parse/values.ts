import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { LIMITS, mebibytes } from './limits.ts';
import { type Mistake, SMART_QUOTES } from './syntax.ts';

export interface Values {
  value: unknown;
  /** By dotted path: where a single value starts, or where the key of a mapping or list does. */
  offsets: Map<string, number>;
  keyOffsets: Map<string, number>;
}

/** Turns a document's tree into JSON in which nothing that was typed is lost. */
export function valuesOf(root: ParsedNode | null): Values | Mistake {
  const reader = new Reader();
  try {
    const value = reader.read(root, '', 0, false);
    return { value, offsets: reader.offsets, keyOffsets: reader.keyOffsets };
  } catch (error) {
    if (error instanceof Stop) return error.mistake;
    throw error;
  }
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const TOO_DEEP = { message: `this is nested more than ${LIMITS.nesting} deep, the limit`, fix: 'Flatten it.' };
export const TOO_MANY = {
  message: `this document has more than ${LIMITS.values} values with its aliases written out, the limit`,
  fix: 'Split it, or move bulk data into a file of a module.',
};

class Stop extends Error {
  readonly mistake: Mistake;

  constructor(node: ParsedNode, { message, fix }: Omit<Mistake, 'offset'>) {
    super(message);
    this.mistake = { offset: node.range[0], message, fix };
  }
}

class Reader {
  readonly offsets = new Map<string, number>();
  readonly keyOffsets = new Map<string, number>();
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly targets = new Map<ParsedNode, ParsedNode>();
  private values = 0;
  private characters = 0;

  /** `again` is set inside an alias, where anchors have been seen before. */
  read(node: ParsedNode | null, path: string, depth: number, again: boolean): unknown {
    if (!node) return null;
    if (depth > LIMITS.nesting) throw new Stop(node, TOO_DEEP);
    if (++this.values > LIMITS.values) throw new Stop(node, TOO_MANY);
    this.characters += path.length / 4 + (isScalar(node) ? node.source.length : 0);
    if (this.characters > 2 * LIMITS.fileBytes) {
      const message = `aliases make this document larger than ${mebibytes(2 * LIMITS.fileBytes)}, the limit`;
      throw new Stop(node, { message, fix: TOO_MANY.fix });
    }
    if (isAlias(node)) return this.read(this.resolve(node, node.source), path, depth + 1, true);
    if (node.anchor && !again) this.anchors.set(node.anchor, node);
    if (node.tag && node.tag !== '!' && !/^tag:yaml.org,2002:(str|int|float|bool|null|map|seq|merge)$/.test(node.tag)) {
      throw new Stop(node, { message: `${node.tag} is a YAML tag, which means nothing here`, fix: 'Quote the value.' });
    }
    if ((isScalar(node) && node.range[1] > node.range[0]) || !this.offsets.has(path))
      this.offsets.set(path, node.range[0]);
    if (isMap(node)) return this.mapping(node, path, depth, again);
    if (isSeq(node))
      return node.items.map((item, at) => this.read(item as ParsedNode, below(path, at), depth + 1, again));
    return asTyped(node);
  }

  private mapping(node: YAMLMap.Parsed, path: string, depth: number, again: boolean): Record<string, unknown> {
    const own = new Map<string, unknown>();
    const merged: Record<string, unknown>[] = [];
    for (const { key, value } of node.items) {
      const name = keyOf(key ?? node);
      if (name === '<<' && (key as Scalar).type === 'PLAIN') {
        merged.push(...this.merge(key, value, path, depth, again));
        continue;
      }
      if (own.has(name)) throw new Stop(key, { message: `"${name}" is written twice`, fix: twice(name, path) });
      this.keyOffsets.set(below(path, name), key.range[0]);
      this.offsets.set(below(path, name), key.range[0]);
      own.set(name, this.read(value, below(path, name), depth + 1, again));
    }
    return Object.assign({}, ...merged.reverse(), Object.fromEntries(own)) as Record<string, unknown>;
  }

  private merge(key: ParsedNode, value: ParsedNode | null, path: string, depth: number, again: boolean) {
    const sources = isSeq(value) ? (value.items as ParsedNode[]) : [value];
    const mappings = sources.map((source) => this.read(source, path, depth + 1, again));
    if (mappings.every(isMapping)) return mappings;
    throw new Stop(key, {
      message: '<< merges only mappings',
      fix: 'Give it the alias of a mapping, or a list of those.',
    });
  }

  private resolve(alias: ParsedNode, name: string): ParsedNode {
    const target = this.targets.get(alias) ?? this.anchors.get(name);
    if (!target) {
      const fix = 'An anchor holds only below itself, and in its own document. If the * is text, quote the value.';
      throw new Stop(alias, { message: `*${name} names no anchor`, fix });
    }
    if (target.range[0] <= alias.range[0] && alias.range[0] < target.range[1]) {
      throw new Stop(alias, { message: `*${name} is inside its own anchor`, fix: 'Write the value out.' });
    }
    if (this.targets.set(alias, target).size > LIMITS.aliases) {
      const message = `this document has more than ${LIMITS.aliases} aliases, the limit`;
      throw new Stop(alias, { message, fix: 'Split it.' });
    }
    return target;
  }
}

/** A number or a boolean only where it prints back as it was typed, so 1.10, 0644 and no stay text. */
function asTyped(node: Scalar.Parsed): unknown {
  const typed = node.source;
  if (node.type !== 'PLAIN' || node.tag === '!' || node.tag?.endsWith(':str')) return typed;
  if (/^[“„‘”][^“”]*[“”’]?$/.test(typed)) throw new Stop(node, SMART_QUOTES);
  if (/^(|~|null|Null|NULL)$/.test(typed)) return null;
  if (typed === 'true' || typed === 'false') return typed === 'true';
  return /^-?\d/.test(typed) && String(Number(typed)) === typed ? Number(typed) : typed;
}

function keyOf(key: ParsedNode): string {
  if (!isScalar(key)) {
    const fix = 'If this is a {{ template }}, put the whole value in quotes.';
    throw new Stop(key, { message: 'a key must be plain text', fix });
  }
  if (key.source === '__proto__') throw new Stop(key, { message: '"__proto__" cannot be a key', fix: 'Rename it.' });
  asTyped(key);
  return key.source;
}

function twice(name: string, path: string): string {
  return path === '' && name !== 'spec' ? 'Put a line with --- between two resources.' : 'Keep one of them.';
}

function below(path: string, step: string | number): string {
  return path === '' ? String(step) : `${path}.${step}`;
}
