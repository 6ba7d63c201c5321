import { encodeToken, type Token } from '../protocol/link/token.ts';

/** On the link's port. `script` is for anybody, and `program`, followed by its form, for the bearer of a token. */
export const installPaths = { script: '/v1/install', program: '/v1/program/' };

/**
 * The script is an argument, so that `mesh join` can still ask on the terminal, and a failed fetch fails the line.
 * `-k` leaves out the check against public authorities, and not that of the pinned key.
 */
export function joinLine(token: Token): string {
  const fetch = `curl -gfsSk --pinnedpubkey sha256//${token.pin} '${new URL(installPaths.script, token.link).href}'`;
  return `sh -c "$(${fetch} || echo exit 2)" join ${encodeToken(token)}`;
}

/** What `mesh token create` says beside the token. */
export function joinAdvice(token: Token): string {
  return (
    `\nTo join, paste this on ${token.node} within an hour. It needs curl, and root or sudo:\n\n` +
    `${joinLine(token)}\n\nWhere Meshwright is installed already, \`sudo mesh join TOKEN\` does the same.\n`
  );
}
