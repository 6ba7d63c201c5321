import { CONTAINER_PROBE } from '../builtin/in-container.ts';
import { SCRIPT_HEAD } from '../builtin/shell.ts';

/** Docker reads `live-restore` on a reload, and `dns` only when it starts. */
export const dockerScript = `${SCRIPT_HEAD}${CONTAINER_PROBE}
manage() {
  if [ -d /run/systemd/system ]; then
    systemctl reset-failed docker 2>/dev/null
    systemctl "$1" docker
  else
    rc-service docker "$1" </dev/null >/dev/null 2>&1
  fi
}

# A key that is also a flag stops dockerd's next start, and --validate does not see the flags of the one that runs.
validate() {
  for pid in $(pidof dockerd); do
    flag=$(tr '\\0' '\\n' <"/proc/$pid/cmdline" | grep -E '^--(dns|live-restore)(=|$)' | head -n 1)
    [ -z "$flag" ] || fail "dockerd is started with $flag, which cannot also be a key: move it into daemon.json"
  done
  if dockerd --help 2>/dev/null | grep -q -e --validate; then dockerd --validate --config-file "$1"; fi
}

# Our own checks do not count. A runtime that cannot be asked is not taken for an empty one.
is_empty() {
  all=$(docker ps --all --format '{{.ID}} {{.Label "mesh.check"}}') || fail 'Docker does not answer'
  ! echo "$all" | grep -q '^[0-9a-f]* $'
}

# Exits 0 if a new container gets ADDRESS, 1 if it does not, and 2 if none can be started on the default network.
hands_out_resolver() {
  given=$(in_container bridge 'cat /etc/resolv.conf' 2>/dev/null) || return 2
  echo "$given" | grep -qxF "nameserver $ADDRESS"
}

restart() {
  manage restart || fail 'Docker did not start again'
  for _ in $(seq 60); do
    docker version >/dev/null 2>&1 && return
    sleep 0.5
  done
  fail 'Docker does not answer after its restart'
}

case $1 in
  validate) validate "$2" ;;
  tell)
    manage reload || kill -HUP "$(cat /run/docker.pid)" || fail 'Docker cannot be reloaded'
    if is_empty && ! hands_out_resolver && is_empty; then restart; fi ;;
  untell)
    docker version >/dev/null 2>&1 || exit 0
    forget_image
    if is_empty; then restart; fi ;;
  forgotten)
    docker network inspect bridge >/dev/null || { docker version >/dev/null; exit; }
    hands_out_resolver
    status=$?
    forget_image
    [ $status = 1 ] || fail "Docker may still hand out $ADDRESS" ;;
  *) fail "usage: $0 validate FILE|tell|untell|forgotten" ;;
esac
`;
