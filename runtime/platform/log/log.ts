import { createLogger, format, transports } from 'winston';
import { type Entry, type Level, levels, type Log, logTo } from './entry.ts';

export type { Fields, Log } from './entry.ts';

export interface LogOptions {
  /** Default: stderr. */
  stream?: NodeJS.WritableStream & { isTTY?: boolean };
  /** Default: MESH_LOG_LEVEL, else `info`. */
  level?: Level;
}

/** Readable on a terminal and JSON otherwise, unless MESH_LOG_FORMAT says `text` or `json`. */
export function createLog(name: string, options: LogOptions = {}): Log {
  return logTo(createWriter(options), { process: name }, options.level);
}

/** Writes entries that are already redacted, which is how a supervisor logs for its children. */
export function createWriter({ stream = process.stderr }: LogOptions = {}): (entry: Entry) => void {
  const readable = (process.env.MESH_LOG_FORMAT ?? (stream.isTTY ? 'text' : 'json')) === 'text';
  const coloured = Boolean(stream.isTTY) && !process.env.NO_COLOR;
  const logger = createLogger({
    levels,
    level: 'debug',
    format: format.combine(
      format.timestamp(),
      readable ? format.printf((entry) => line(entry as Entry, coloured)) : format.json({ deterministic: false }),
    ),
    transports: [new transports.Stream({ stream })],
  });
  return (entry) => void logger.log(entry);
}

const colours: Record<Level, number> = { error: 31, warn: 33, info: 32, debug: 90 };

function line({ level, message, timestamp, process: name, ...fields }: Entry, coloured: boolean): string {
  const paint = (colour: number, text: string): string => (coloured ? `\x1b[${colour}m${text}\x1b[0m` : text);
  const pairs = Object.entries(fields).map(([key, value]) => {
    const bare = typeof value === 'string' && /^[\w./:@+-]+$/.test(value);
    return ` ${paint(90, `${key}=`)}${bare ? value : JSON.stringify(value)}`;
  });
  const time = paint(90, new Date(String(timestamp)).toTimeString().slice(0, 8));
  return `${time} ${paint(colours[level], level.padEnd(5))} ${String(name).padEnd(11)} ${message}${pairs.join('')}`;
}
