/** Shell functions that run a command in a real container, with no registry. */
export const CONTAINER_PROBE = `
# in_container NETWORK SCRIPT [ARGUMENT...]: an empty image, with the machine's own programs mounted read-only.
in_container() (
  network=$1 script=$2
  shift 2
  "$MESH_RUNTIME" image inspect localhost/mesh-check >/dev/null 2>&1 ||
    head -c 1024 /dev/zero |
    "$MESH_RUNTIME" import --change "LABEL mesh.check=$MESH_ID" - localhost/mesh-check >/dev/null ||
    exit 125
  mounts=
  for folder in /usr /bin /lib /lib64; do
    if [ -d $folder ]; then mounts="$mounts --volume $folder:$folder:ro"; fi
  done
  timeout 60 "$MESH_RUNTIME" run --rm --pull never --network "$network" --label "mesh.check=$MESH_ID" \\
    --read-only --user 65534:65534 --cap-drop ALL --security-opt label=disable $mounts \\
    --env PATH=/usr/bin:/bin --env 'RES_OPTIONS=timeout:2 attempts:2' \\
    localhost/mesh-check /bin/sh -c "$script" check "$@"
)

forget_image() {
  if [ -n "$MESH_RUNTIME" ]; then "$MESH_RUNTIME" rmi localhost/mesh-check >/dev/null 2>&1; fi
  return 0
}
`;
