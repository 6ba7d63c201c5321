import { filterPaths, LOCAL_BRIDGES, RUN_FOLDER, TABLE } from '../../resources/network-layout.ts';
import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

const knownByName = LOCAL_BRIDGES.map((name) => (name === 'br-*' ? 'br-????????????' : name));

export const filterScript = `${SCRIPT_HEAD}
stamp=${RUN_FOLDER}/filter.stamp
mkdir -p ${RUN_FOLDER}

# A bridge that someone named by hand is inside the machine if it has only guests on it, and is no way out.
named_bridges() {
  for path in /sys/class/net/*/brif; do
    bridge=\${path%/brif} && bridge=\${bridge##*/}
    case $bridge in ${knownByName.join(' | ')} | *[!a-zA-Z0-9_.-]*) continue ;; esac
    for port in "$path"/*; do
      case \${port##*/} in veth* | vnet* | tap*) ;; *) continue 2 ;; esac
    done
    grep -q "^$bridge[[:space:]]00000000" /proc/net/route || echo "add element ${TABLE} bridges { \\"$bridge\\" }"
  done
}

wanted() {
  cat ${filterPaths.rules} || return
  if [ -f ${filterPaths.nodes} ]; then cat ${filterPaths.nodes}; fi
  named_bridges
}

# Podman keeps networks apart even where a container calls a port that the machine publishes, and no accept in our
# table overrules its drop. So such connections to our bridges get a pass in its chain, whichever kind it uses.
podman_passes() {
  command -v podman >/dev/null || return 0
  nft -a list chain inet netavark FORWARD | grep 'comment "mesh"'
  iptables -w 5 -S FORWARD | grep -e '--comment mesh ' -e NETAVARK_ISOLATION_1
} 2>/dev/null

withdraw_passes() {
  podman_passes | while read -r rule; do
    case $rule in
      *'# handle '*) nft delete rule inet netavark FORWARD handle "\${rule##* }" ;;
      *'--comment mesh '*) iptables -w 5 -D \${rule#-A } ;;
    esac
  done
}

grant_passes() {
  command -v podman >/dev/null || return 0
  withdraw_passes
  nft -f - <<RULES
add table inet netavark
add chain inet netavark FORWARD { type filter hook forward priority 0; policy accept; }
insert rule inet netavark FORWARD ct status dnat iifname "${BRIDGE_PREFIX}*" ct direction reply accept comment "mesh"
insert rule inet netavark FORWARD ct status dnat oifname "${BRIDGE_PREFIX}*" accept comment "mesh"
RULES
  iptables -w 5 -S NETAVARK_ISOLATION_1 >/dev/null 2>&1 || return 0
  pass='-m comment --comment mesh -j ACCEPT'
  iptables -w 5 -I FORWARD -i ${BRIDGE_PREFIX}+ -m conntrack --ctstate DNAT --ctdir REPLY $pass
  iptables -w 5 -I FORWARD -o ${BRIDGE_PREFIX}+ -m conntrack --ctstate DNAT $pass
}

load() {
  rules=$(wanted) && echo "$rules" | nft -f - || return
  grant_passes
  fingerprint >$stamp
}

unload() {
  rm -f $stamp
  withdraw_passes
  # Where Podman never came to use the table that we made for it.
  if [ "$(nft list table inet netavark 2>/dev/null | wc -l)" -eq 5 ]; then nft delete table inet netavark; fi
  printf 'table ${TABLE}\\ndelete table ${TABLE}\\n' | nft -f -
}

fingerprint() { { wanted; nft -s list table ${TABLE}; podman_passes; } 2>&1 | cksum; }

case $1 in
  load) load ;;
  check) [ "$(fingerprint)" = "$(cat $stamp 2>/dev/null)" ] || fail 'table ${TABLE} is not as it was loaded' ;;
  unload) unload ;;
  *) fail "usage: $0 load|check|unload" ;;
esac
`;
