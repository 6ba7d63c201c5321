import { hostPaths } from '../../resources/paths.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

/** Stops containers if the machine is going down, and starts at boot those that Docker then would not. */
export const shutdownScript = `${SCRIPT_HEAD}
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
