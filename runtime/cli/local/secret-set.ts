import { loadStoreTools } from '../../plane/main.ts';
import type { Where } from '../command.ts';
import { readSecret } from './secret-input.ts';

export async function setSecret(name: string, where: Where): Promise<void> {
  const read = (replaces: boolean): Promise<Uint8Array> => {
    const warning = `This replaces ${name}. An app that has stored the old value itself, as a database does, must be told too.`;
    if (replaces) process.stderr.write(`${warning}\n`);
    return readSecret(name);
  };
  process.stderr.write(`Wrote ${await (await loadStoreTools()).setSecret(where, name, read)}.\n`);
}
