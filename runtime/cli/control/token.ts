import type { Where } from '../command.ts';
import { joinLine } from '../../packaging/join-line.ts';
import { encodeToken, type Token } from '../../protocol/link/token.ts';
import { locate } from '../../plane/store/locate.ts';
import { callWhenUp } from '../../protocol/rpc/retry.ts';

/** Prints the token alone on stdout. What to do with it goes to stderr. */
export async function createToken(node: string, options: Where & { replace?: boolean }): Promise<void> {
  const token = await requestToken(locate(options).state, node, options.replace ?? false);
  process.stdout.write(`${encodeToken(token)}\n`);
  process.stderr.write(joinAdvice(token));
}

/** The store is read first, so a Node that was saved a moment ago counts. */
export async function requestToken(state: string, node: string, replace: boolean): Promise<Token> {
  await callWhenUp(state, 'store', 'sync');
  return callWhenUp<Token>(state, 'link', 'token', { node, replace });
}

function joinAdvice(token: Token): string {
  return (
    `\nTo join, paste this on ${token.node} within an hour. It needs curl, and root or sudo:\n\n` +
    `${joinLine(token, encodeToken(token))}\n\nWhere Meshwright is installed already, \`sudo mesh join TOKEN\` does the same.\n`
  );
}
