import { restartCommand } from '../../resources/checks.ts';
import { type Condition, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import type { Resolution } from '../../resources/records/network.ts';
import type { Node } from '../../resources/records/node.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { Context, Outcome } from '../../resources/sdk/stage.ts';
import { resolutionMachine } from './machine.ts';
import { scripts } from './serving.ts';
import { forgettingShapes } from './system-resolver.ts';

/** A node that holds no resolver. If it has had one, Docker is watched until it no longer hands that out. */
export function withoutResolver(node: Node, { view, previous, tools }: Context<Resolution>): Outcome<Resolution> {
  const { name, facts, leaving } = node;
  const observed = { held: false, obstructed: false, answers: false, told: false, verdict: 'none' as const };
  const plain = {
    value: { settled: true },
    state: advance(resolutionMachine, previous?.state, observed),
    shapes: {},
    conditions: [ready('NamesOnly', `${name} holds no resolver, and has the names as data`)],
  };
  const wasTold = !['listing', 'blocked', 'serving'].includes(previous?.state ?? 'listing');
  const former = wasTold ? previous?.value?.address : previous?.value?.former;
  if (former === undefined || facts?.runtime?.name !== 'docker') return plain;

  const owed: Condition = {
    type: 'RuntimeTold',
    status: 'False',
    reason: 'RestartOwed',
    message: `Docker on ${name} gives its containers the resolver that was removed, so they have no DNS`,
    fix: `Run \`${restartCommand('docker', facts.serviceManager)}\` on ${name}. That restarts its containers.`,
  };
  if (leaving) {
    const message = `If ${name} has containers of its own, they have no DNS until Docker is restarted. ${owed.fix}`;
    return { ...plain, events: [{ reason: 'RestartOwed', message, warning: true }] };
  }
  const { program, forgotten } = forgettingShapes(former, view.derive(scripts).docker, tools.mesh);
  const { state } = shapeStatus(view, name, forgotten);
  if (state === 'ready') return plain;
  // The last of the removals restarts a Docker that has no containers.
  const removing = wasTold || previous?.operations?.some(({ op }) => op === 'remove');
  return {
    ...plain,
    value: { settled: true, former },
    shapes: { [name]: [program, forgotten] },
    conditions: [...plain.conditions, ...(state === 'failed' && !removing ? [owed] : [])],
  };
}
