import type { Backend } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { type ShapeStatus, shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { isReplacedInPlace } from './exclusive.ts';

const PULL_LIMIT = 3_600_000;

/**
 * Gets the new images of a rollout in which a container must stop first, so that nothing is down for the length of a
 * pull. Running nothing in an image pulls it with the right credentials. That fails in one without `true`, and is as good.
 */
export function fetchActions(key: string, { good, next }: Backend): ActionShape[] {
  const members = Object.entries(next?.containers ?? {});
  if (!members.some(([name]) => isReplacedInPlace(good, next, name))) return [];
  return members.flatMap(([name, { shape }]): ActionShape[] => {
    const { image, auth, pin, platform } = shape;
    if (good?.containers[name]?.shape.image === image) return [];
    return [
      {
        id: shapeId.action(`fetch/${key}/${name}`),
        type: 'action',
        command: ['true'],
        // The image's own entrypoint might start the app, whatever it is given.
        in: { temporary: { image, auth, pin, platform, entrypoint: ['true'] } },
        timeout: PULL_LIMIT,
        when: { once: true },
      },
    ];
  });
}

/** A fetch that did not get its image, with the host's words for why. */
export function fetchFailure(view: View, key: string, backend: Backend): Backend['failure'] {
  for (const action of fetchActions(key, backend)) {
    const { state, message = '' } = shapeStatus(view, backend.node, action);
    const cause = state === 'failed' && /(the disk is full: )?cannot pull .*/s.exec(message)?.[0];
    if (cause) return { message: `${action.id.split('/').at(-1)} on ${backend.node}: ${cause}`, shape: action.id };
  }
  return undefined;
}

/** No fault of the release: the host tries again, and the rollout goes on once there is room. */
export function isDiskFull({ reason, message = '' }: Pick<ShapeStatus, 'reason' | 'message'>): boolean {
  return reason === 'DiskFull' || /no space left on device/i.test(message);
}
