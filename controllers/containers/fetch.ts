import type { Backend } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { isReplacedInPlace } from './lineup.ts';

const PULL_LIMIT = 3_600_000;

/**
 * Gets the new images of containers that must stop first, so that their routes are not closed for the length of a pull.
 * Running nothing in an image pulls it with the right credentials. That fails in one without `true`, and is as good.
 */
export function fetchActions(key: string, { good, next }: Backend): ActionShape[] {
  return Object.entries(next?.containers ?? {}).flatMap(([name, { shape }]): ActionShape[] => {
    const { image, auth } = shape;
    if (!isReplacedInPlace(good, next, name) || good?.containers[name]?.shape.image === image) return [];
    const id = shapeId.action(`fetch/${key}/${name}`);
    return [
      {
        id,
        type: 'action',
        command: ['true'],
        in: { temporary: { image, auth } },
        timeout: PULL_LIMIT,
        when: { once: true },
      },
    ];
  });
}
