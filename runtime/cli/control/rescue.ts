import { locate } from '../../plane/main.ts';
import { callNode } from '../../protocol/rpc/control.ts';
import type { Where } from '../command.ts';
import { printRescued } from '../local/host.ts';

export async function rescue(node: string, where: Where): Promise<void> {
  printRescued(await callNode(locate(where).state, node, 'rescue', {}));
}
