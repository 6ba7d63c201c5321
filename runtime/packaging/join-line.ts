/** On the link's port. `script` is for anybody, and `program`, followed by its form, for the bearer of a token. */
export const installPaths = { script: '/v1/install', program: '/v1/program/' };

/**
 * The script is an argument, so that `mesh join` can still ask on the terminal, and a failed fetch fails the line.
 * `-k` leaves out the check against public authorities, and not that of the pinned key.
 */
export function joinLine({ link, pin }: { link: string; pin: string }, token: string): string {
  const fetch = `curl -gfsSk --pinnedpubkey sha256//${pin} '${new URL(installPaths.script, link).href}'`;
  return `sh -c "$(${fetch} || echo exit 2)" join ${token}`;
}
