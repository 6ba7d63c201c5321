import { hostPaths } from '../paths.ts';

/** Takes the folder and the tag. A tag that is there is that very build, so a rescued host builds nothing anew. */
const BUILD = `set -e
exec 3>&1 >&2
[ -n "$MESH_RUNTIME" ] || { echo 'there is no container runtime to build with'; exit 1; }
"$MESH_RUNTIME" image inspect "$2" >/dev/null 2>&1 || "$MESH_RUNTIME" build --force-rm --label mesh.image="$2" --tag "$2" "$MESH_ROOT$1"
`;

const PRINT_ID = `id=$("$MESH_RUNTIME" image inspect --format '{{.Id}}' "$2")
echo "sha256:\${id#sha256:}" >&3`;

const PUBLISH = `if [ "$MESH_RUNTIME" = podman ]; then
  digest=$(podman push --quiet --digestfile /dev/stdout "$2" | cat)
else
  digest=$(docker push "$2" | sed -n 's/.*digest: \\(sha256:[0-9a-f]*\\).*/\\1/p')
fi
[ -n "$digest" ]
echo "\${2%:*}@$digest" >&3`;

/** The runtime keeps an image that a container uses. */
const UNTAG = '"$MESH_RUNTIME" rmi "$1" || true';

/**
 * Takes the host's note of the names that it pulled, and the id. A name that has moved on, one that somebody else gave
 * it, and an image that a container uses all stay.
 */
const REMOVE = `note=$MESH_ROOT$1
[ -f "$note" ] || exit 0
ask() { "$MESH_RUNTIME" image inspect --format "$1" "$2" 2>/dev/null; }
while read -r name; do
  id=$(ask '{{.Id}}' "$name")
  [ "sha256:\${id#sha256:}" != "$2" ] || "$MESH_RUNTIME" rmi "$name"
done < "$note"
[ "$(ask '{{len .RepoTags}}' "$2")" != 0 ] || "$MESH_RUNTIME" rmi "$2"
rm -f "$note"`;

/** Prints the reference to run: the pushed image's digest, or else its id. */
export function buildImage(folder: string, tag: string, { push }: { push: boolean }): string[] {
  return ['sh', '-c', BUILD + (push ? PUBLISH : PRINT_ID), 'build', folder, tag];
}

export function untagImage(tag: string): string[] {
  return ['sh', '-c', UNTAG, 'untag', tag];
}

export function removePulledImage(id: string): string[] {
  return ['sh', '-c', REMOVE, 'remove-image', `${hostPaths.pulled}/${id.slice('sha256:'.length)}`, id];
}
