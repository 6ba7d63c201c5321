import { compare } from '../digest.ts';
import type { Position } from '../records/resource.ts';

export interface Problem extends Position {
  message: string;
  fix: string;
}

export type Path = readonly PropertyKey[];

/** Records a problem with the field at `path`. The field's name is put before the cause. */
export type Complain = (path: Path, cause: string, fix: string) => void;

export function startOf(file: string): Position {
  return { file, line: 1, column: 1 };
}

export function formatProblem({
  file,
  line,
  column,
  message,
  fix,
}: Position & { message: string; fix?: string }): string {
  return printable(`${file}:${line}:${column} ${message}`) + (fix ? `\n  ${printable(fix)}` : '');
}

export function byPlace(a: Position, b: Position): number {
  return compare(a.file, b.file) || a.line - b.line || a.column - b.column;
}

export function fieldName(path: Path): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : `${at ? '.' : ''}${String(step)}`)).join('');
}

/** Shows what a terminal would hide or obey. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\u00a0]/gu, (found) => `\\u${found.codePointAt(0)!.toString(16).padStart(4, '0')}`);
}
