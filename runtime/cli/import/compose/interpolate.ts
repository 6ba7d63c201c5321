import { type Piece, textOf } from '../field.ts';

export interface Scope {
  lookUp(name: string): string | undefined;
  /** `demanded` is for `${NAME:?}`, on which Compose stops. */
  unset(name: string, demanded: boolean): void;
  malformed(): Error;
}

/** Reads `$NAME`, `${NAME}`, `$$`, and `${NAME-…}`, `?` and `+`, each also with a colon, and nested. */
export function interpolate(text: string, scope: Scope): Piece[] {
  const pieces: Piece[] = [];
  const add = (piece: Piece): void => {
    const last = pieces.at(-1);
    if (typeof piece === 'string' && typeof last === 'string') pieces[pieces.length - 1] = last + piece;
    else pieces.push(piece);
  };
  for (let rest = text; rest !== '';) {
    const [matched, bare] = /^(?:\$\$|\$\{|\$([a-zA-Z_]\w*)|\$|[^$]+)/.exec(rest)!;
    const length = matched === '${' ? closingBrace(rest, scope) + 1 : matched.length;
    if (matched === '${' || bare) substitute(bare ?? rest.slice(2, length - 1), scope).forEach(add);
    else add(matched === '$$' ? '$' : matched);
    rest = rest.slice(length);
  }
  return pieces;
}

function substitute(expression: string, scope: Scope): Piece[] {
  const [, name, colon, operator, operand = ''] = /^([a-zA-Z_]\w*)(?:(:?)([-?+])(.*))?$/s.exec(expression) ?? [];
  if (!name) throw scope.malformed();
  const value = scope.lookUp(name);
  const given = value !== undefined && !(colon && value === '');
  if (operator === '+') return given ? interpolate(operand, scope) : [];
  if (operator !== '-') {
    if (!given) scope.unset(name, operator === '?');
    return [{ name, value: value ?? '' }];
  }
  if (given) return [{ name, value, fallback: operand.includes('$') ? undefined : operand }];
  const fallback = interpolate(operand, scope);
  if (fallback.some((piece) => typeof piece !== 'string')) return fallback;
  return [{ name, value: textOf(fallback), fallback: textOf(fallback) }];
}

function closingBrace(text: string, scope: Scope): number {
  for (let at = 1, depth = 0; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at;
  }
  throw scope.malformed();
}
