import type { Shape } from '../../resources/shapes/shape.ts';
import type { Context } from '../../resources/sdk/stage.ts';

export function declaredBefore({ previous }: Context<unknown>): Shape[] {
  return (previous?.operations ?? []).flatMap((operation) => (operation.op === 'ensure' ? [operation.shape] : []));
}

export interface Holding {
  /** Holds nothing but earlier versions of these. */
  only?: Shape[];
  /** Holds no daemon, job or capability. */
  stopped: boolean;
}

/** What an earlier release declared stays beside what the new one has come to, so that it keeps running meanwhile. */
export function withHeld(current: Shape[], earlier: Shape[], { only, stopped }: Holding): Shape[] {
  const held = earlier.filter((shape) =>
    only ? only.some(({ id }) => id === shape.id) : !isPassing(shape) && !(stopped && runs(shape)),
  );
  const byId = new Map([...held, ...current].map((shape) => [shape.id, shape]));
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
