import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';
import { printRescued } from '../local/host.ts';

export async function rescue(node: string, where: Where): Promise<void> {
  printRescued(await apiOf(where).call('POST /v1/nodes/{node}/rescue', { node }));
}
