import type { Text } from '../resources/shapes/text.ts';
import { lastLines } from './program.ts';

/** The end of a log, fit for a report: a program may well print the secrets that it was given. */
export function redactedLines(log: string, env: Record<string, Text> = {}): string[] {
  const secrets = Object.values(env)
    .flatMap((text) => (typeof text === 'object' && 'plain' in text ? text.plain.split(/\r?\n/) : []))
    .filter((line) => line.trim().length >= 4)
    .sort((a, b) => b.length - a.length);
  return lastLines(secrets.reduce((text, secret) => text.replaceAll(secret, '[redacted]'), log));
}
