import type { Pin } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { removePulledImage } from '../../resources/shell/images.ts';

export function imageActionId(id: string): string {
  return shapeId.action(`image/${id.slice('sha256:'.length, 23)}`);
}

/** Each stands for an image that we pulled, and removes it when the last instance that needs it lets go. */
export function imageActions(pins: Pin[]): ActionShape[] {
  return [...new Set(pins.flatMap(({ id, pulled }) => (pulled ? [id] : [])))].map((id) => ({
    id: imageActionId(id),
    type: 'action',
    command: ['true'],
    undo: removePulledImage(id),
    when: { once: true, key: id },
  }));
}
