import { recordLabel } from '../../../../resources/records/index.ts';
import type { Condition } from '../../../../resources/sdk/conditions.ts';
import { some } from '../../../platform/words.ts';
import type { Finding, Gravity, Plane, Trouble } from '../../../protocol/api/status.ts';
import { impactLines, sentenceOf } from '../../../protocol/api/wording.ts';
import { diffLine, indented, type Line, print, type Span, toned } from './lines.ts';

const MARKS: Record<Gravity, Span> = {
  blocked: toned('bad', '✗'),
  fault: toned('bad', '✗'),
  progress: toned('warn', '…'),
};

export interface FindingStyle {
  /** How many lines of a log or a diff. */
  detail: number;
  chain?: boolean;
  warning?: boolean;
}

/** The cause, what it holds up, and the way out. */
export function findingLines(
  { trouble, affects, likewise }: Finding,
  { detail, chain, warning }: FindingStyle,
): Line[] {
  const { cause, gravity } = trouble;
  const steps = chain ? trouble.chain.slice(0, -1) : [];
  const fix = cause.fix ?? (gravity === 'progress' ? undefined : otherwise(trouble));
  const below: Line[] = [
    ...steps
      .reverse()
      .map(({ record, condition }): Line => [toned('dim', `so ${recordLabel(record)}: `), condition.message]),
    ...(likewise.length > 0 ? [[toned('dim', 'Likewise: '), some(likewise, 8)]] : []),
    ...detailLines(cause, detail),
    ...(trouble.impact ? impactLines(trouble.impact).map((line) => [line]) : []),
    ...(affects.length > 0 && !warning ? [[toned('dim', 'Holds up: '), some(affects)]] : []),
    ...(fix ? [[toned('strong', 'Fix: '), fix]] : []),
  ];
  const about = warning && affects.length > 0 ? `${some(affects, 2)}: ` : '';
  return [[warning ? toned('warn', '!') : MARKS[gravity], ' ', about, sentenceOf(trouble)], ...indented(below)];
}

/** Says on stderr why the records may be out of date. */
export function warnOf({ faults }: Pick<Plane, 'faults'>): void {
  print(
    faults.map(({ message, fix }) => [toned('warn', `mesh: ${message}.`), fix ? ` ${fix}` : '']),
    process.stderr,
  );
}

function detailLines({ detail = [] }: Condition, most: number): Line[] {
  const lines = detail.filter((line) => line.trim() !== '');
  const isDiff = lines.some((line) => line.startsWith('@@'));
  const shown = isDiff
    ? lines.filter((line) => !/^(=====|Index: )/.test(line)).slice(0, most)
    : lines.slice(Math.max(0, lines.length - most));
  return shown.map((line) => [toned('dim', '│ '), ...(isDiff ? diffLine(line) : [line])]);
}

/** The way out of a fault that names none of its own. */
function otherwise({ cause, chain }: Trouble): string {
  const [type, key] = recordLabel(chain.at(-1)!.record).split('/');
  if (cause.reason === 'Error')
    return `It is tried again. If this lasts, report it with the output of \`mesh describe ${type} ${key}\`.`;
  if (cause.shape)
    return `Remove that cause on ${cause.shape.node}, or correct what declares it. The host keeps trying.`;
  return key ? `\`mesh describe ${type} ${key}\` shows more.` : 'Correct it and save the file.';
}
