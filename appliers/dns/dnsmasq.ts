import { linkNames, resolverPaths, RUN_FOLDER } from '../../resources/network-layout.ts';
import { LEARNED_UPSTREAMS } from '../../resources/upstreams.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';
import { LOOKUPS } from './lookups.ts';
import { RESOLVED } from './resolved.ts';

/** Runs dnsmasq on a link of its own, and asks whether it answers. */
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
  exec dnsmasq --keep-in-foreground --log-facility=- --pid-file= --conf-file=${resolverPaths.config}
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

${RESOLVED}
case $1 in
  serve) serve ;;
  answers) await_answer && forwards "$2" "$3" ;;
  resolves) machine_resolves || fail "the machine does not resolve $NAME" ;;
  route) route ;;
  unroute) unroute ;;
  *) fail "usage: $0 serve|answers|resolves|route|unroute" ;;
esac
`;
