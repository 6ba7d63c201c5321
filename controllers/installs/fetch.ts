import type { Condition } from '../../resources/sdk/conditions.ts';
import type { Release } from '../../resources/records/release.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { conditionOf, shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';

const PULL_LIMIT = 3_600_000;

/** Running nothing in an image pulls it with the right credentials. */
export function fetchActions({ id, containers }: Release): ActionShape[] {
  return Object.entries(containers).flatMap(([name, { run, build }]): ActionShape[] => {
    const { image, auth, platform } = run;
    const action = {
      command: ['true'],
      in: { temporary: { image, auth, platform, entrypoint: [''] } },
      timeout: PULL_LIMIT,
    };
    return build
      ? []
      : [{ id: shapeId.action(`${id}/fetch/${name}`), type: 'action', ...action, when: { once: true } }];
  });
}

/** An image that has no `true` is there all the same: only a run that could not begin lacks it. */
export function awaitedImage(view: View, node: string, fetches: ActionShape[]): Condition | undefined {
  for (const action of fetches) {
    const seen = shapeStatus(view, node, action);
    if (seen.state === 'ready' || (seen.state === 'failed' && seen.facts?.lastRun?.exitCode === 127)) continue;
    return conditionOf(node, action.id, seen);
  }
  return undefined;
}
