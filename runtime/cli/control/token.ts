import { joinLine } from '../../packaging/join-line.ts';
import { encodeToken, type Token } from '../../protocol/link/token.ts';
import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';

/** Prints the token alone on stdout. What to do with it goes to stderr. */
export async function createToken(node: string, options: Where & { replace?: boolean }): Promise<void> {
  const token = await apiOf(options).call('POST /v1/nodes/{node}/tokens', { node, replace: options.replace });
  process.stdout.write(`${encodeToken(token)}\n`);
  process.stderr.write(joinAdvice(token));
}

function joinAdvice(token: Token): string {
  return (
    `\nTo join, paste this on ${token.node} within an hour. It needs curl, and root or sudo:\n\n` +
    `${joinLine(token, encodeToken(token))}\n\nWhere Meshwright is installed already, \`sudo mesh join TOKEN\` does the same.\n`
  );
}
