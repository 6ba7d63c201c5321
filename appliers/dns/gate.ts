import { resolverPaths } from '../../resources/network-layout.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

/** Seconds. Long enough to install a runtime. After that, containers start without the resolver. */
const MAX_WAIT = 300;

/** Ends when a new container would get the resolver at the address that it is given. */
export const gateScript = `${SCRIPT_HEAD}
# With containers there already, nothing is gained by waiting: Docker is no longer restarted unasked.
has_resolver() {
  if command -v dockerd >/dev/null; then
    all=$(docker ps --all --format '{{.ID}} {{.Label "mesh.check"}}') || return
    echo "$all" | grep -q '^[0-9a-f]* $' && return
    grep -qF "\\"$1\\"" ${resolverPaths.docker} && [ ! ${resolverPaths.docker} -nt /run/docker.pid ] && return
  fi
  command -v podman >/dev/null && grep -qF "\\"$1\\"" ${resolverPaths.podman}
}
for _ in $(seq ${MAX_WAIT}); do
  has_resolver "$1" 2>/dev/null && break
  sleep 1
done
exit 0
`;
