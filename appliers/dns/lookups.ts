import { resolverPaths, RUN_FOLDER } from '../../resources/network-layout.ts';

/** Shell functions that look NAME up. No DNS client is on every system, but getent is. */
export const LOOKUPS = `
. ${resolverPaths.settings}
export RES_OPTIONS='timeout:2 attempts:2'
mkdir -p ${RUN_FOLDER}

machine_resolves() { getent hosts "$NAME." >/dev/null; }

# answers_at ADDRESS [OTHER_NAME]: asks that resolver alone, from a mount namespace in which it is the only one listed.
answers_at() {
  if ! getent --help 2>&1 | grep -q -e --service; then nslookup "\${2:-$NAME}." "$1" >/dev/null 2>&1; return; fi
  unshare -m sh -c 'mount -t tmpfs tmpfs /etc && echo "nameserver $1" >/etc/resolv.conf && getent -s dns hosts "$2."' \\
    ask "$1" "\${2:-$NAME}" >/dev/null
}
`;
