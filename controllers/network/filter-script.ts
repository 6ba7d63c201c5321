import { RUN_FOLDER, SCRIPT_HEAD } from '../../resources/node-scripts.ts';
import { hostPaths } from '../../resources/paths.ts';
import { LOCAL_BRIDGES, TABLE } from './nftables.ts';

export const filterPaths = {
  rules: hostPaths.etc('filter/rules.nft'),
  /** The other nodes' own addresses, on a node without the overlay. */
  nodes: hostPaths.etc('filter/nodes.nft'),
};

export const filterScript = `${SCRIPT_HEAD}
stamp=${RUN_FOLDER}/filter.stamp
mkdir -p ${RUN_FOLDER}

# A bridge that someone named by hand is inside the machine if it has only guests on it, and is no way out.
named_bridges() {
  for path in /sys/class/net/*/brif; do
    bridge=\${path%/brif} && bridge=\${bridge##*/}
    case $bridge in ${LOCAL_BRIDGES.filter((name) => name !== 'br-*').join(' | ')} | br-???????????? | *[!a-zA-Z0-9_.-]*) continue ;; esac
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

fingerprint() { { wanted; nft -s list table ${TABLE}; } 2>&1 | cksum; }

case $1 in
  load) rules=$(wanted) && echo "$rules" | nft -f - && fingerprint >$stamp ;;
  check) [ "$(fingerprint)" = "$(cat $stamp 2>/dev/null)" ] || fail 'table ${TABLE} is not as it was loaded' ;;
  unload) rm -f $stamp; printf 'table ${TABLE}\\ndelete table ${TABLE}\\n' | nft -f - ;;
  *) fail "usage: $0 load|check|unload" ;;
esac
`;
