import type { Shape } from '../../resources/shapes/shape.ts';
import type { Context } from '../../resources/sdk/stage.ts';

export function declaredBefore({ previous }: Context<unknown>): Shape[] {
  return (previous?.operations ?? []).flatMap((operation) => (operation.op === 'ensure' ? [operation.shape] : []));
}

/** What stays of an earlier release. `stopped` leaves out its daemon, jobs and capabilities. */
export function earlierRelease(before: Shape[], { stopped }: { stopped: boolean }): Shape[] {
  return before.filter((shape) => !isPassing(shape) && !(stopped && runs(shape)));
}

export function earlierVersions(before: Shape[], of: Shape[]): Shape[] {
  return before.filter((shape) => of.some(({ id }) => id === shape.id));
}

/** Of two shapes with one id, the later. */
export function merged(shapes: Shape[]): Shape[] {
  const byId = new Map(shapes.map((shape) => [shape.id, shape]));
  // A shape that is held cannot go on needing one that is not.
  return [...byId.values()].map((shape) =>
    shape.needs?.some(({ id }) => !byId.has(id))
      ? { ...shape, needs: shape.needs.filter(({ id }) => byId.has(id)) }
      : shape,
  );
}

/** A migration, or the fetch of an image. */
function isPassing({ id }: Shape): boolean {
  return /^action:[^/]+\/(migrations|fetch)\//.test(id);
}

function runs(shape: Shape): boolean {
  return shape.type === 'action' ? !('once' in shape.when) : shape.type === 'service' && shape.run !== undefined;
}
