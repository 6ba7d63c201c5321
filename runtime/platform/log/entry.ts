import { redact, redactText } from './redact.ts';

export const levels = { error: 0, warn: 1, info: 2, debug: 3 };
export type Level = keyof typeof levels;
export type Fields = Record<string, unknown>;

/** The text is constant, and what varies goes in the fields. An Error is logged as its message. */
export interface Log extends Record<Level, (message: string, fields?: Fields) => void> {
  child(fields: Fields): Log;
}

export type Entry = Fields & { level: Level; message: string };

export const silentLog: Log = logTo(() => undefined, {}, 'error');

/** A log that hands on redacted entries. It loads no library, so a process that has a supervisor stays small. */
export function logTo(write: (entry: Entry) => void, bound: Fields = {}, threshold: Level = configuredLevel()): Log {
  const at = (level: Level) => (message: string, fields?: Fields) => {
    if (levels[level] > levels[threshold]) return;
    const { message: detail, ...rest } = redact({ ...bound, ...fields }) as Fields;
    write({ ...rest, ...(detail === undefined ? {} : { detail }), level, message: redactText(message) });
  };
  return {
    error: at('error'),
    warn: at('warn'),
    info: at('info'),
    debug: at('debug'),
    child: (fields) => logTo(write, { ...bound, ...fields }, threshold),
  };
}

function configuredLevel(): Level {
  const level = process.env.MESH_LOG_LEVEL ?? '';
  return Object.hasOwn(levels, level) ? (level as Level) : 'info';
}
