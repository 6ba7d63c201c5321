import { linkNames, RUN_FOLDER, SCRIPT_HEAD } from '../../resources/node-scripts.ts';
import { hostPaths } from '../../resources/paths.ts';
import { LEARNED_UPSTREAMS } from '../../resources/upstreams.ts';

export const CONFIG_PATH = hostPaths.etc('resolver/dnsmasq.conf');
/** Sets ADDRESS, SUFFIX and NAME, a name that only a node's wildcard answers. */
export const SETTINGS_PATH = hostPaths.etc('resolver/settings');

/** Shell functions that look NAME up. No DNS client is on every system, but getent is. */
export const LOOKUPS = `
. ${SETTINGS_PATH}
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

export const serveScript = `${SCRIPT_HEAD}${LOOKUPS}
link=${linkNames.resolver}

serve() {
  if [ ! -e /sys/class/net/$link ]; then
    ip link add $link type dummy 2>/dev/null || ip link add $link type bridge || fail "cannot make the link $link"
  fi
  for old in $(ip -o -4 address show dev $link | awk '{ print $4 }'); do
    [ "$old" = "$ADDRESS/32" ] || ip address del "$old" dev $link
  done
  ip address replace "$ADDRESS/32" dev $link && ip link set $link up || fail "cannot put $ADDRESS on $link"
  [ -e ${LEARNED_UPSTREAMS} ] || : >${LEARNED_UPSTREAMS}
  chmod 755 ${RUN_FOLDER} && chmod 644 ${LEARNED_UPSTREAMS}
  exec dnsmasq --keep-in-foreground --log-facility=- --pid-file= --conf-file=${CONFIG_PATH}
}

await_answer() {
  for _ in 1 2 3 4 5 6; do
    answers_at "$ADDRESS" && return
    sleep 0.5
  done
  fail "the resolver does not answer for $NAME at $ADDRESS"
}

# forwards LINK_NAME FORMER_UPSTREAM: the machine's spare servers would hide bad upstreams from a fresh connection.
forwards() {
  [ -z "$2" ] || answers_at "$ADDRESS" "$1" || ! answers_at "$2" "$1" ||
    fail "with these upstreams the resolver no longer finds $1, which $2 does"
}

# Set on our own link, so that systemd-resolved sends us the mesh's names and keeps its servers for all others.
route() {
  await_answer
  resolvectl domain $link "~$SUFFIX" && resolvectl default-route $link false && resolvectl dns $link "$ADDRESS"
}

case $1 in
  serve) serve ;;
  answers) await_answer && forwards "$2" "$3" ;;
  resolves) machine_resolves || fail "the machine does not resolve $NAME" ;;
  route) route ;;
  unroute) resolvectl revert $link 2>/dev/null || true ;;
  *) fail "usage: $0 serve|answers|resolves|route|unroute" ;;
esac
`;
