import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';
import { renderResults } from './report.ts';

/** Gives the exit code: 1 where anything failed. */
export async function doctor(node: string | undefined, options: Where & { output?: string }): Promise<0 | 1> {
  const { items } = await apiOf(options).call('POST /v1/doctor', { node: node?.replace(/^nodes?\//i, '') });
  process.stdout.write(
    options.output === 'json' ? `${JSON.stringify({ items }, undefined, 2)}\n` : renderResults(items),
  );
  return items.some(({ status }) => status === 'failed') ? 1 : 0;
}
