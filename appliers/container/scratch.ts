import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Text } from '../../resources/shapes/text.ts';
import { passEnvironment } from './environment.ts';

export interface Handover {
  options: string[];
  env: Record<string, string>;
  discard(): void;
}

/** Private files that carry secrets to one command. What an earlier host left behind is cleared. */
export class Scratch {
  constructor(private readonly folder: string) {
    rmSync(folder, { recursive: true, force: true });
  }

  /** A new folder that holds one file. */
  write(name: string, text: string): { folder: string; path: string; discard(): void } {
    const folder = join(this.folder, randomBytes(8).toString('hex'));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const path = join(folder, name);
    writeFileSync(path, text, { mode: 0o600 });
    return { folder, path, discard: () => rmSync(folder, { recursive: true, force: true }) };
  }

  handOver(variables: Record<string, Text> = {}): Handover {
    const { file, options, env } = passEnvironment(variables);
    if (!file) return { options, env, discard() {} };
    const { path, discard } = this.write('env', file);
    return { options: [`--env-file=${path}`, ...options], env, discard };
  }
}
