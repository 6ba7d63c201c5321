import { ISOLATED } from '../../resources/checks.ts';
import { resolverPaths } from '../../resources/network-layout.ts';
import { hostPaths } from '../../resources/paths.ts';
import { LEARNED_UPSTREAMS, RESOLVED_STUB } from '../../resources/upstreams.ts';

/** Asks for the root's SOA record. It has no line feed, at which bash would send a packet of its own. */
const QUERY = [...Buffer.from('6d65010000010000000000000000060001', 'hex')]
  .map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`)
  .join('');

/** Shell functions that find out whether the servers that the resolver forwards to are there. */
export const UPSTREAM_CHECK = `
answered=${hostPaths.state}/upstreams-answered

upstreams() {
  {
    sed -n 's|^server=\\([^/]*\\)$|\\1|p' ${resolverPaths.config} | grep -vxF ${RESOLVED_STUB}
    if grep -qxF server=${RESOLVED_STUB} ${resolverPaths.config}; then
      sed -n 's/^nameserver //p' /run/systemd/resolve/resolv.conf | grep -vxF "$ADDRESS"
    fi
    if grep -q ^resolv-file= ${resolverPaths.config}; then sed -n 's/^nameserver //p' ${LEARNED_UPSTREAMS}; fi
  } 2>/dev/null | sort -u
}

# Any reply counts, also a refusal. Where there is no bash, there is busybox.
replies() {
  if command -v bash >/dev/null; then
    timeout 2 bash -c 'exec 3<>"/dev/udp/$0/53" && printf "$1" >&3 && read -r -n 1 <&3' "$1" '${QUERY}'
  else
    timeout 3 nslookup -type=soa . "$1" | grep -qE 'origin|NXDOMAIN|REFUSED|SERVFAIL|No answer'
  fi
} 2>/dev/null

# A machine that never had a working upstream may be meant to have none.
judge_upstreams() {
  servers=$(upstreams)
  for server in $servers $servers; do
    if replies "$server"; then : >$answered; return; fi
  done
  # systemd-resolved may speak TLS to its servers.
  if grep -qxF server=${RESOLVED_STUB} ${resolverPaths.config} && resolvectl query --cache=no -t SOA . >/dev/null 2>&1; then return; fi
  if [ -e $answered ]; then verdict=upstream; else verdict=${ISOLATED}; fi
  echo $verdict - \${servers:-none is configured}
}
`;
