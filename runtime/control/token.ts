import type { Where } from '../cli/command.ts';
import { encodeToken, type Token } from '../link/token.ts';
import { locate } from '../store/locate.ts';
import { callWhenUp } from './patient.ts';

/** Prints the token alone on stdout. It is also returned, for a caller that has more to say about it. */
export async function createToken(node: string, options: Where & { replace?: boolean }): Promise<Token> {
  const token = await requestToken(locate(options).state, node, options.replace ?? false);
  process.stdout.write(`${encodeToken(token)}\n`);
  return token;
}

/** The store is read first, so a Node that was saved a moment ago counts. */
export async function requestToken(state: string, node: string, replace: boolean): Promise<Token> {
  await callWhenUp(state, 'store', 'sync');
  return callWhenUp<Token>(state, 'link', 'token', { node, replace });
}
