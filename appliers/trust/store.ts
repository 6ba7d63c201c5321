import { SCRIPT_HEAD } from '../builtin/shell.ts';
import type { Family } from '../family.ts';

/** Adds the mesh's root certificate to a store, finds a line of it in the bundle, or removes it. */
export function trustScript({ anchors, update, bundle }: Family['trustStore']): string {
  return `${SCRIPT_HEAD}set -e
anchor=${anchors}/meshwright.crt

# update-ca-certificates leaves the links to an anchor that has gone, and does not renew them for one that has changed.
remove() {
  rm -f $anchor
  for link in /etc/ssl/certs/*; do
    if [ -L "$link" ] && [ ! -e "$link" ]; then case $(readlink "$link") in *meshwright*) rm -f "$link" ;; esac; fi
  done
}

case $1 in
  add) remove; mkdir -p ${anchors}; cp "$2" $anchor; chmod 644 $anchor; ${update} ;;
  has) exec grep -qF -e "$2" ${bundle} ;;
  remove) remove; ${update} ;;
  *) fail "usage: $0 add FILE|has LINE|remove" ;;
esac
`;
}
