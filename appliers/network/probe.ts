import { linkNames } from '../../resources/network-layout.ts';
import { CONTAINER_PROBE } from '../builtin/in-container.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

/** What `mesh doctor` asks of a node. It prints findings, as `resources/checks.ts` reads them. */
export const probeScript = `${SCRIPT_HEAD}${CONTAINER_PROBE}
link=${linkNames.overlay}

reach() {
  command -v ping >/dev/null || { echo "unknown $1 there is no ping"; return; }
  if ping -c 1 -w 8 "$1" >/dev/null 2>&1; then
    # As large as the tunnel carries.
    if ping -c 1 -w 4 -s $(($3 - 108)) "$1" >/dev/null 2>&1; then echo "ok $1"; else echo "size $1"; fi
    return
  fi
  [ "$2" = overlay ] || { echo "path $1"; return; }
  allowed=$(wg show $link allowed-ips 2>/dev/null) || { echo "down $1"; return; }
  peer=$(echo "$allowed" | awk -v own="$1/32" '
    $2 == own { direct = $1 }
    $2 !~ /\\/32$/ { hub = $1 }
    END { print direct ? direct : hub }')
  [ -n "$peer" ] || { echo "unpeered $1"; return; }
  heard=$(wg show $link latest-handshakes | awk -v peer="$peer" '$1 == peer { print $2 }')
  if [ $(($(date +%s) - heard)) -gt 180 ]; then echo "handshake $1"; else echo "beyond $1"; fi
}

# Neither bash nor nc is on every system, but one of them is.
connect='
  getent hosts "$1" >/dev/null || { echo "names $1"; exit; }
  if command -v bash >/dev/null; then said=$(timeout 5 bash -c ": </dev/tcp/\\$0/\\$1" "$1" "$2" 2>&1)
  else said=$(nc -v -z -w 5 "$1" "$2" 2>&1); fi
  case $?:$said in
    0:*) echo "ok $1" ;;
    *refused*) echo "refused $1" ;;
    *) echo "silent $1" ;;
  esac'

verb=$1
shift
case $verb in
  reach)
    over=$1
    shift
    for target in "$@"; do
      case $target in */*) mtu=\${target#*/} ;; *) mtu=1500 ;; esac
      reach "\${target%/*}" "$over" "$mtu" &
    done
    wait ;;
  connect)
    if [ "$1" = - ]; then sh -c "$connect" check "$2" "$3"; exit; fi
    said=$(in_container "$1" "$connect" "$2" "$3" 2>&1) && echo "$said" ||
      echo "unknown $2 $(echo "$said" | grep -v '^See' | tail -n 1)" ;;
  ping)
    command -v ping >/dev/null || exit 0
    ping -c 1 -w 5 "$1" >/dev/null 2>&1 || fail "pings to $1 go unanswered" ;;
  forget) forget_image ;;
  *) fail "usage: $0 reach overlay|direct ADDRESS[/MTU]...|connect NETWORK HOST PORT|ping ADDRESS|forget" ;;
esac
`;
