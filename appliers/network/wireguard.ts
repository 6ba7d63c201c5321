import { linkNames, overlayPaths, RUN_FOLDER } from '../../resources/network-layout.ts';
import { hostPaths, serviceNames } from '../../resources/paths.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

/** Where the peers behind NAT were last heard from. */
const LAST_ENDPOINTS = '/var/lib/mesh/overlay-endpoints';

export const overlayScript = `${SCRIPT_HEAD}. ${overlayPaths.settings}
link=${linkNames.overlay}
key=${hostPaths.wireguardKey}
stamp=${RUN_FOLDER}/overlay.stamp
hub_rule="DOCKER-USER -i $link -o $link -j ACCEPT"
export WG_ENDPOINT_RESOLUTION_RETRIES=0
[ -d ${RUN_FOLDER} ] || mkdir -p ${RUN_FOLDER}

# peers FILE...: one line a peer, of key, allowed range, endpoint and keepalive. A later file changes only the endpoint.
peers() {
  awk -v self="$(wg pubkey <$key)" '
    $1 == "PublicKey" { key = $3; if (!(key in seen)) order[++count] = key; seen[key] = 1 }
    $1 == "AllowedIPs" && !(key in allowed) { allowed[key] = $3 }
    $1 == "Endpoint" { endpoint[key] = $3 }
    $1 == "PersistentKeepalive" { keepalive[key] = $3 }
    END {
      for (i = 1; i <= count; i++) {
        key = order[i]
        if (key != self) print key, allowed[key], (key in endpoint ? endpoint[key] : "-"), keepalive[key] + 0
      }
    }' "$@"
}
wanted() { peers ${overlayPaths.peers} ${overlayPaths.site}; }

# Endpoints that are names are left out: one that does not resolve would fail them all.
as_config() {
  awk '{
    print "[Peer]\\nPublicKey = " $1 "\\nAllowedIPs = " $2 "\\nPersistentKeepalive = " $4
    if ($3 ~ /^(\\[|[0-9.]+:)/) print "Endpoint = " $3
  }'
}

# wg has no checking mode, but it parses before it looks for the link.
validate() {
  said=$(sed '/^Endpoint = [^[]*[a-zA-Z]/d' "$1" | wg setconf mesh-none /dev/stdin 2>&1)
  case $said in 'Unable to '*' interface'*) ;; *) fail "$said" ;; esac
}

# WireGuard resolves a name once. Do it again for each peer that has been silent for longer than a session lasts.
resolve_names() {
  named=$(awk '$1 == "Endpoint" && $3 !~ /^(\\[|[0-9.]+:)/' ${overlayPaths.peers})
  [ -n "$named" ] || return 0
  { wg show $link latest-handshakes; wanted; } |
    awk -v now="$(date +%s)" '
      NF == 2 { heard[$1] = $2 }
      NF == 4 && $3 !~ /^(-$|\\[|[0-9.]+:)/ && now - heard[$1] > 150 { print $1, $3 }' |
    timeout 15 xargs -r -n 2 -P 8 sh -c 'wg set "$0" peer "$1" endpoint "$2"' $link
  return 0
}

# After a reboot, a peer behind NAT would take up to two minutes to call again. Its router still lets us call it.
note_endpoints() {
  heard=$(wg show $link endpoints | grep -v '(none)')
  [ "$heard" = "$(cat ${LAST_ENDPOINTS} 2>/dev/null)" ] || echo "$heard" >${LAST_ENDPOINTS}
}
recall_endpoints() {
  [ -f ${LAST_ENDPOINTS} ] || return 0
  { cat ${LAST_ENDPOINTS}; wanted; } |
    awk '
      NF == 2 { heard[$1] = $2 }
      NF == 4 && $3 !~ /^(\\[|[0-9.]+:)/ && $1 in heard { print "peer", $1, "endpoint", heard[$1] }' |
    xargs -r -n 400 wg set $link
  return 0
}

# Only this link forwards. Docker's policy drops what it forwards, which no accept in a table of ours can overrule.
forward() {
  echo 1 >/proc/sys/net/ipv4/conf/$link/forwarding
  echo 0 >/proc/sys/net/ipv4/conf/$link/send_redirects
  command -v dockerd >/dev/null && command -v iptables >/dev/null || return 0
  iptables -w 5 -C $hub_rule 2>/dev/null && return
  iptables -w 5 -N DOCKER-USER 2>/dev/null
  iptables -w 5 -I $hub_rule
}
unforward() { iptables -w 5 -D $hub_rule 2>/dev/null || true; }

# What the narrowest way out carries, less WireGuard's 80 bytes over IPv6.
wanted_mtu() {
  { ip -4 route show default; ip -6 route show default; } 2>/dev/null | awk '
    function take(size) { if (size >= 576 && size < least) least = size }
    BEGIN { least = 1500 }
    {
      for (i = 1; i < NF; i++) {
        if ($i == "mtu") take($(i + ($(i + 1) == "lock" ? 2 : 1)) + 0)
        file = "/sys/class/net/" $(i + 1) "/mtu"
        if ($i == "dev" && $(i + 1) != "'$link'" && (getline size <file) > 0) take(size + 0)
      }
    }
    END { print least - 80 }'
}

fingerprint() {
  {
    wanted_mtu
    cat /sys/class/net/$link/mtu
    wg show $link dump | awk 'NR == 1 { print $2, $3; next } { print $1, $4, $8 }' | sort
    ip -o -4 address show dev $link up
  } | cksum
}

sync() {
  if [ ! -e /sys/class/net/$link ]; then
    ip link add $link type wireguard 2>/dev/null ||
      "$(command -v wireguard-go || echo wireguard)" $link </dev/null >/dev/null 2>&1 ||
      fail 'this kernel has no WireGuard, and wireguard-go did not start'
    fresh=yes
  fi
  listed=$(wanted) || fail 'the lists of peers cannot be read'
  # syncconf leaves the sessions of unchanged peers alone. The key goes through a pipe, and never into an argument.
  {
    printf '[Interface]\\nListenPort = %s\\nPrivateKey = ' "$PORT"; cat $key; echo
    [ -z "$listed" ] || echo "$listed" | as_config
  } | wg syncconf $link /dev/stdin || fail "WireGuard refuses its configuration. Is UDP port $PORT taken?"
  for old in $(ip -o -4 address show dev $link | awk '{ print $4 }'); do
    [ "$old" = "$ADDRESS" ] || ip address del "$old" dev $link
  done
  ip address replace "$ADDRESS" dev $link && ip link set $link mtu "$(wanted_mtu)" up ||
    fail "cannot bring $link up on port $PORT"
  if [ "$HUB" = yes ]; then forward || fail 'cannot forward for other nodes'; else unforward; fi
  [ -z "$fresh" ] || recall_endpoints
  resolve_names
  fingerprint >$stamp
}

# It asks no peer: another node may be away, or not have its side of the change yet.
probe() {
  ip -o -4 address show dev $link up | grep -qF " $ADDRESS " || fail "$link is not up with $ADDRESS"
  [ "$(wg show $link listen-port)" = "$PORT" ] || fail "$link does not listen on port $PORT"
  [ "$(wg show $link allowed-ips | tr '\\t' ' ' | sort)" = "$(wanted | cut -d ' ' -f 1,2 | sort)" ] ||
    fail "$link does not have the declared peers"
}

# wg hangs when wireguard-go does. It replaces the shell, so that the caller's timeout ends it.
alive() {
  [ -n "$(ip -o -4 address show dev $link up 2>/dev/null)" ] || fail "the tunnel's link $link is not up"
  exec wg show $link listen-port
}

tend() {
  if ! wg show $link listen-port >/dev/null 2>&1; then
    # Through the service manager, so that wireguard-go belongs to the tunnel's service and not to the host's.
    if [ -d /run/systemd/system ]; then exec systemctl restart ${serviceNames.overlay}; fi
    exec rc-service ${serviceNames.overlay} restart </dev/null >/dev/null 2>&1
  fi
  [ "$(fingerprint)" = "$(cat $stamp 2>/dev/null)" ] || sync
  [ "$HUB" != yes ] || forward
  resolve_names
  note_endpoints
}

case $1 in
  validate) validate "$2" ;;
  sync) sync ;;
  probe) probe ;;
  tend) tend ;;
  alive) alive ;;
  down) unforward; rm -f $stamp; [ ! -e /sys/class/net/$link ] || ip link del $link ;;
  forget) rm -f ${LAST_ENDPOINTS} ;;
  *) fail "usage: $0 validate FILE|sync|probe|tend|alive|down|forget" ;;
esac
`;
