import { hostPaths } from '../../resources/paths.ts';
import type { Pin } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';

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

export function imageActionId(id: string): string {
  return shapeId.action(`image/${id.slice('sha256:'.length, 23)}`);
}

/** Each stands for an image that we pulled, and removes it when the last instance that needs it lets go. */
export function imageActions(pins: Pin[]): ActionShape[] {
  return [...new Set(pins.flatMap(({ id, pulled }) => (pulled ? [id] : [])))].map((id) => ({
    id: imageActionId(id),
    type: 'action',
    command: ['true'],
    undo: ['sh', '-c', REMOVE, 'remove-image', `${hostPaths.pulled}/${id.slice('sha256:'.length)}`, id],
    when: { once: true, key: id },
  }));
}
