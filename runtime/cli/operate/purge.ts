import { createInterface } from 'node:readline/promises';
import { sizeAndAge } from '../../../resources/copies.ts';
import { Failure } from '../../../resources/failure.ts';
import { duration } from '../../../resources/schema/quantities.ts';
import type { Kept, Purgeable } from '../../protocol/api/routes/purge.ts';
import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';

export interface PurgeOptions extends Where {
  yes?: boolean;
  node?: string;
  timeout: string;
}

export async function purge(words: string[], options: PurgeOptions): Promise<void> {
  const timeout = duration.safeParse(options.timeout).data;
  if (timeout === undefined) throw new Failure(`"${options.timeout}" is not a duration.`, 'Write it as 30s or 5m.');
  const [name, ...more] = words
    .join('/')
    .replace(/^assignments?\//i, '')
    .split('/');
  if (more.length > 0) throw new Failure('One id is purged at a time.', `Run \`mesh purge ${name}\`.`);
  const api = apiOf(options);
  const only = options.node || undefined;
  if (!name) return list((await api.call('GET /v1/purgeable', { node: only })).items);

  const { id, scope, assignment, contents } = await api.call('GET /v1/purgeable/{name}', { name, node: only });
  process.stderr.write(`This deletes for good:\n${listing(contents)}`);
  if (assignment) process.stderr.write(`The data that ${assignment} uses now stays.\n`);
  if (!options.yes) await confirm(id, only);
  if (scope === 'all') {
    const { notes } = await api.call('POST /v1/purgeable/{id}/purge', { id, timeout });
    process.stdout.write([`Purged ${id}.`, ...notes].map((line) => `${line}\n`).join(''));
    return;
  }
  for (const { node } of contents.filter((kept) => kept.type === 'folder')) {
    const { notes } = await api.call('POST /v1/purgeable/{id}/purge', { id, node, timeout });
    process.stdout.write(`${[`Purged the copy of ${id} on ${node}.`, ...notes].join(' ')}\n`);
  }
}

function list(items: Purgeable[]): void {
  if (items.length === 0) process.stderr.write('Nothing is kept that no assignment uses.\n');
  for (const { id, scope, contents } of items)
    process.stdout.write(`${id}\n${listing(contents, scope === 'copies' ? ', left behind' : '')}`);
}

function listing(contents: Kept[], suffix = ''): string {
  return contents.map((kept) => `  ${textOf(kept)}${suffix}\n`).join('');
}

function textOf(kept: Kept): string {
  switch (kept.type) {
    case 'folder':
      return `${kept.path} on ${kept.node}${kept.left ? ` (${sizeAndAge(kept, Date.now())})` : ''}`;
    case 'database':
      return `${kept.name} in ${kept.provider}`;
    case 'binding':
      return `its binding to ${kept.provider}`;
    case 'secret':
      return `the secret ${kept.name}`;
    case 'provided':
      return `what it provided to ${kept.to}`;
  }
}

async function confirm(id: string, node?: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure(
      'Nothing was deleted: there is no terminal to ask on.',
      `Run \`mesh purge ${id}${node ? ` --node ${node}` : ''} --yes\`.`,
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Type ${id} to go on: `).catch(() => '');
  terminal.close();
  if (answer.trim() !== id) throw new Failure('Nothing was deleted.', undefined, 1);
}
