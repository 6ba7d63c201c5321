import { CHECK_LABEL, RUN_FOLDER } from '../../resources/network-layout.ts';
import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import { CONTAINER_PROBE } from '../builtin/in-container.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';
import { LOOKUPS } from './lookups.ts';
import { UPSTREAM_CHECK } from './upstreams.ts';

const labelOnWire = Buffer.concat([Buffer.from([CHECK_LABEL.length]), Buffer.from(CHECK_LABEL)]);

/** Seconds for which a verdict stands while nothing that it depends on changes. */
const GOOD_FOR = 900;
const BAD_FOR = 120;

/** Prints findings, as `resources/checks.ts` reads them, the bad ones last. */
export const checkScript = `${SCRIPT_HEAD}${LOOKUPS}${CONTAINER_PROBE}${UPSTREAM_CHECK}
memory=${RUN_FOLDER}/names
[ -n "$CONTAINERS" ] || MESH_RUNTIME=

look_up() {
  in_container "$1" '
    cat /etc/resolv.conf
    if getent hosts "$1." >/dev/null; then echo found; else echo lost; fi' "$NAME" 2>&1
}

# Whether a dnsmasq that runs was told to choose by interface.
by_interface() {
  for pid in $(pidof dnsmasq); do tr '\\0' '\\n' <"/proc/$pid/cmdline"; done |
    while read -r word; do
      word=\${word#--conf-file=}
      case $word in /*.conf) cat "$word" ;; *) echo "\${word#--}" ;; esac
    done 2>/dev/null | grep -qE '^(interface=|-i$)'
}

# arrives LINKS COMMAND...: counts the command's queries behind every other filter. What it prints is kept in $again.
arrives() {
  links=$1
  shift
  nft -f - 2>/dev/null <<RULES || { by_interface; return; }
table inet mesh_check
delete table inet mesh_check
table inet mesh_check {
  chain input {
    type filter hook input priority 2000000000;
    iifname $links udp dport 53 @th,160,${labelOnWire.length * 8} 0x${labelOnWire.toString('hex')} counter
  }
}
RULES
  again=$("$@")
  counted=$(nft list table inet mesh_check)
  nft delete table inet mesh_check
  case $counted in *'packets 0 '*) return 1 ;; esac
}

judge_silence() {
  if ! pidof dnsmasq >/dev/null; then echo 'resolver -'
  elif ! arrives lo answers_at "$ADDRESS"; then echo 'filter -'
  elif by_interface || answers_at 127.0.0.1; then echo 'interface -'
  else echo 'resolver -'
  fi
}

judge() {
  seen=$(look_up "$1")
  case $seen in
    *found) echo "ok $1"; return ;;
    *lost) ;;
    *)
      # A network may go while we look.
      if networks | grep -qxF "$1"; then echo "unknown $1 $(echo "$seen" | grep -v '^See' | tail -n 1)"; fi
      return ;;
  esac
  # On a network with DNS of its own, a container is given the runtime's forwarder and not our address.
  case $1 in
    bridge | podman) echo "$seen" | grep -qxF "nameserver $ADDRESS" || { echo "runtime $1"; return; } ;;
  esac
  again=
  if arrives '!= lo' look_up "$1"; then verdict=interface; else verdict=filter; fi
  case $again in *found) verdict=ok ;; esac
  echo "$verdict $1"
}

networks() { timeout 30 "$MESH_RUNTIME" network ls --format '{{.Name}}'; }

# All that a verdict depends on and that is cheap to read. Rules about forwarding come and go with containers.
basis() {
  {
    echo "$MESH_RUNTIME $ADDRESS $NAME"
    machine_resolves; echo $?
    awk '$2 ~ /:0035$/ && $2 !~ /^01....(AC|0A):/ { print $2, $10 }' /proc/net/udp
    upstreams
    cat /etc/resolv.conf /run/docker.pid /etc/docker/daemon.json /etc/containers/containers.conf.d/* /etc/ufw/user.rules
    nft -s list ruleset | grep -iE 'drop|reject|dport 53' | grep -v oifname
  } 2>/dev/null | cksum
}

# Whether the file $1 remembers a verdict that was reached on the basis $2, and not too long ago.
# A runtime that could not be asked has given none.
stands() {
  ! grep -qs '^unknown ' "$1" || return 1
  [ -f "$1" ] && { read -r expiry reached_on <"$1"; } && [ "$reached_on" = "$2" ] && [ "$now" -lt "$expiry" ]
}

remember() {
  if echo "$3" | grep -qvE '^(ok|isolated) '; then span=${BAD_FOR}; else span=${GOOD_FOR}; fi
  printf '%s %s\\n%s\\n' $((now + span)) "$2" "$3" >"$1"
}

findings() {
  answers_at "$ADDRESS" || { sleep 1; answers_at "$ADDRESS"; } || { judge_silence; return; }
  if machine_resolves; then echo 'ok -'; else echo 'machine -'; fi
  judge_upstreams
  [ -n "$MESH_RUNTIME" ] || return 0
  all=$(networks 2>&1) || { echo "unknown bridge $(echo "$all" | tail -n 1)"; return; }
  for network in $(echo "$all" | grep -E '^(bridge|podman|mesh[-_][a-zA-Z0-9_.-]+)$' | sort); do
    stands "$memory/$network" "$current" || remember "$memory/$network" "$current" "$(judge "$network")"
    sed 1d "$memory/$network"
  done
}

check() {
  mkdir -p $memory
  IFS=. read -r now _ </proc/uptime
  current=$(basis)
  whole="$current $(echo /sys/class/net/${BRIDGE_PREFIX}*)"
  if ! stands $memory/.all "$whole"; then
    found=$(findings)
    remember $memory/.all "$whole" "$(echo "$found" | grep '^ok '; echo "$found" | grep -v -e '^ok ' -e '^$')"
  fi
  awk 'NR > 1 { print; if ($1 != "ok" && $1 != "isolated") bad = 1 } END { exit bad }' $memory/.all
}

exec 9>${RUN_FOLDER}/names.lock
flock 9
case $1 in
  standing) check 9>&- ;;
  now) rm -rf $memory; check 9>&- ;;
  forget) rm -rf $memory ${RUN_FOLDER}/names.lock $answered; forget_image ;;
  *) fail "usage: $0 standing|now|forget" ;;
esac
`;
