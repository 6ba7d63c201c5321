#!/bin/bash
# The steps of a lab machine's life that have to happen between a fork and an exec, or when the tests are already gone.
set -euo pipefail

# The clock is the computer's, so nothing in a machine may set it.
confined=(setpriv --bounding-set -sys_time)

# on FOLDER CGROUP NETNS: lives as long as the machine does.
on() {
  local folder=$1 cgroup=$2 netns=/run/netns/$3
  mkdir -p "$cgroup"/{system,bridges}
  echo $$ >"$cgroup/bridges/cgroup.procs"
  nsenter --net="$netns" bash "$0" bridges &
  echo $$ >"$cgroup/system/cgroup.procs"
  exec "${confined[@]}" nsenter --net="$netns" unshare --mount --pid --uts --ipc --cgroup --fork \
    bash "$0" init "$folder"
}

# Polling a container before its interface is up costs an ARP retry, a second by default. Only the first network
# namespace has a default for that, so it is set on each interface as it appears.
bridges() {
  ip -oneline monitor link | while read -r _; do
    for setting in /proc/sys/net/ipv4/neigh/*/retrans_time_ms; do
      [[ $setting == */veth* ]] || echo 10 >"$setting" || true
    done 2>/dev/null
  done
}

# init FOLDER: PID 1, until it has made the machine's disk the root and become the real init.
init() {
  local folder=$1 pid
  read -r pid _ </proc/self/stat # still the outer /proc, so this is the number that the tests know us by
  mount --rbind "$folder/root" "$folder/root"
  cd "$folder/root"
  hostname "$(<etc/hostname)"

  mount -t proc proc proc
  # Most kernel settings are shared with the computer outside. Those of the network are the machine's own.
  mount --bind proc/sys/net proc/sys/net
  mount --rbind proc/sys proc/sys
  mount -o remount,bind,ro proc/sys
  mount -t sysfs -o ro sysfs sys
  mount -t cgroup2 cgroup2 sys/fs/cgroup
  mount -t tmpfs -o mode=755 run run

  mount -t tmpfs -o mode=755 dev dev
  mkdir dev/{net,pts} run/outside
  mkdir -m 1777 dev/shm
  cp -a /dev/{null,zero,full,random,urandom,tty} dev/
  mknod -m 666 dev/net/tun c 10 200
  mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
  ln -s pts/ptmx /proc/self/fd dev/
  ln -s fd/0 dev/stdin && ln -s fd/1 dev/stdout && ln -s fd/2 dev/stderr

  # A runtime stacks overlays of its own, and an overlay cannot be their upper layer.
  local store
  for store in "$folder"/stores/*; do
    mkdir -p "var/lib/${store##*/}"
    mount --bind "$store" "var/lib/${store##*/}"
  done

  exec 3>"$folder/pid"
  pivot_root . run/outside
  export PATH=/usr/sbin:/usr/bin
  umount --lazy /run/outside
  rmdir /run/outside
  mount --make-rshared /
  echo "$pid" >&3
  exec env -i container=lab PATH=$PATH /sbin/init 3>&-
}

# enter FOLDER CGROUP COMMAND...
enter() {
  local pid='' visitors=$2/system/visitors
  { read -r pid <"$1/pid"; } 2>/dev/null || true
  if [[ -z $pid || ! -d $2/system ]]; then
    echo "${1##*/} is off" >&2
    exit 125
  fi
  # systemd removes empty cgroups that it does not know, at any moment.
  for _ in 1 2 3 4 5; do
    if { echo $$ >"$visitors/cgroup.procs"; } 2>/dev/null; then
      exec "${confined[@]}" nsenter --target "$pid" --all "${@:3}"
    fi
    mkdir -p "$visitors"
  done
  echo "cannot join $visitors" >&2
  exit 125
}

# off CGROUP: nothing in it gets a chance to clean up.
off() {
  [[ -d $1 ]] || return 0
  for _ in {1..1200}; do
    echo 1 >"$1/cgroup.kill"
    if grep -q 'populated 0' "$1/cgroup.events"; then
      find "$1" -depth -type d -delete && return
    fi
    sleep 0.05
  done
  echo "processes in $1 do not end" >&2
  return 1
}

# clear FOLDER CGROUP: removes a whole lab, in whatever state it was left.
clear() {
  local path
  off "$2"
  for path in "$1"/machines/*/root; do
    if mountpoint -q "$path"; then umount --lazy "$path"; fi
  done
  for path in "/run/netns/${1##*/}".*; do
    if [[ -e $path ]]; then ip netns delete "${path##*/}"; fi
  done
  rm -rf --one-file-system "$1"
}

"$@"
