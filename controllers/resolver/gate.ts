import { checkIds } from '../../resources/checks.ts';
import { SCRIPT_HEAD } from '../../resources/node-scripts.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { DAEMON_JSON, PODMAN_CONF } from './system-resolver.ts';

/** Seconds. Long enough to install a runtime. After that, containers start without the resolver. */
const PATIENCE = 300;

const script = `${SCRIPT_HEAD}
# With containers there already, nothing is gained by waiting: Docker is no longer restarted unasked.
is_told() {
  if command -v dockerd >/dev/null; then
    all=$(docker ps --all --format '{{.ID}} {{.Label "mesh.check"}}') || return
    echo "$all" | grep -q '^[0-9a-f]* $' && return
    grep -qF "\\"$1\\"" ${DAEMON_JSON} && [ ! ${DAEMON_JSON} -nt /run/docker.pid ] && return
  fi
  command -v podman >/dev/null && grep -qF "\\"$1\\"" ${PODMAN_CONF}
}
for _ in $(seq ${PATIENCE}); do
  is_told "$1" 2>/dev/null && break
  sleep 1
done
exit 0
`;

/**
 * A reinstalled machine is sent all that its node had at once, before any controller knows that it is new. Containers
 * come after this, which ends when the runtime has the resolver.
 */
export function gateShape(address: string): Shape {
  return {
    id: checkIds.runtimeTold,
    type: 'action',
    command: ['sh', '-c', script, 'await-resolver', address],
    when: { once: true, key: 'machine' },
    timeout: 2 * PATIENCE * 1000,
  };
}
