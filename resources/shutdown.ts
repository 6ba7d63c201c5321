// Neither Podman nor a Docker with live-restore stops its containers when the machine goes down. They would get
// SIGTERM together with every other process, and then be killed.
import { understands } from './capability.ts';
import { SCRIPT_HEAD, scriptPath, wholeFile } from './node-scripts.ts';
import { hostPaths, serviceNames } from './paths.ts';
import type { MachineFacts } from './profile.ts';
import { shapeId } from './shapes/id.ts';
import type { Shape } from './shapes/shape.ts';

const NAME = 'mesh-shutdown';
/** Milliseconds for the slowest container. After half an hour systemd cuts the power anyway. */
const LONGEST_STOP = 25 * 60_000;

const script = `${SCRIPT_HEAD}
runtime=$2
resume=${hostPaths.state}/stopped-containers

is_going_down() {
  [ "$RC_GOINGDOWN" != YES ] || return 0
  # Debian's OpenRC stops services in a runlevel of its own, and does not tell them.
  for pid in $(pidof openrc); do
    if tr '\\0' '\\n' <"/proc/$pid/cmdline" | grep -qx off; then return; fi
  done
  [ "$(systemctl is-system-running 2>/dev/null)" = stopping ]
}

ask() { timeout 30 "$runtime" "$@"; }

# Without live-restore Docker would stop them all itself, and start those that are "unless-stopped" again.
running() {
  if [ "$runtime" = podman ]; then ask ps --quiet --filter label=mesh.mesh; return; fi
  [ "$(ask info --format '{{.LiveRestoreEnabled}}')" = true ] || { ask ps --quiet --filter label=mesh.mesh; return; }
  all=$(ask ps --quiet) && [ -n "$all" ] || return
  ask container inspect --format '{{.HostConfig.RestartPolicy.Name}} {{.Id}}' $all | sed -n 's/^unless-stopped //p' >$resume
  echo "$all"
}

case $1 in
  up)
    [ ! -s $resume ] || timeout 50 "$runtime" start $(cat $resume)
    rm -f $resume ;;
  down)
    is_going_down || exit 0
    # Each has its own signal and grace period, and none waits for another.
    for id in $(running); do "$runtime" stop "$id" & done
    wait ;;
  *) fail "usage: $0 up|down RUNTIME" ;;
esac
`;

/** A service that does nothing until the machine goes down. It ends after the host, which would undo its work. */
export function shutdownShapes(facts: MachineFacts | undefined): Shape[] {
  if (!facts?.runtime || !facts.shapes.includes('service')) return [];
  const program = wholeFile(scriptPath('shutdown'), script, { mode: '0755' });
  const run = {
    description: 'Stops containers cleanly when the machine goes down',
    oneshot: true as const,
    command: [program.path, 'up', facts.runtime.name],
    stop: [program.path, 'down', facts.runtime.name],
    ...(understands(facts) && { stopTimeout: LONGEST_STOP }),
    after: [
      'docker',
      'containerd',
      'dbus',
      'podman-restart',
      serviceNames.filter,
      serviceNames.overlay,
      serviceNames.resolver,
    ],
    before: [serviceNames.host],
  };
  return [program, { id: shapeId.service(NAME), type: 'service', name: NAME, run, needs: [{ id: program.id }] }];
}
