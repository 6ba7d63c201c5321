import { restartCommand } from '../../resources/checks.ts';
import type { Resolution } from '../../resources/records/network.ts';
import type { Node } from '../../resources/records/node.ts';
import { type Condition, ready } from '../../resources/sdk/conditions.ts';
import type { MachineStep } from '../../resources/sdk/machine.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { Context } from '../../resources/sdk/stage.ts';
import { resolutionMachine } from './machine.ts';
import { removalCheck } from './runtime-dns.ts';

const VACANT = { held: false, obstructed: false, answers: false, configured: false, changed: false };

/** A node that holds no resolver. If it has had one, Docker is watched until it no longer hands that out. */
export function withoutResolver(node: Node, { view, previous, tools }: Context<Resolution>): MachineStep<Resolution> {
  const { name, facts, leaving } = node;
  // The first release had no state for this, and only kept the address.
  const from = previous?.value?.former ? 'retiring' : resolutionMachine.open(previous?.state);
  const wasInUse = ['configuring', 'monitoring', 'paused'].includes(from);
  const address = wasInUse ? previous?.value?.address : previous?.value?.former;
  const namesOnly = ready('NamesOnly', `${name} holds no resolver, and has the names as data`);
  const done = (): MachineStep<Resolution> & object => ({
    emitted: resolutionMachine.step(from, { ...VACANT, handedOut: false }, { node: name }),
    conditions: [namesOnly],
  });
  if (address === undefined || facts?.runtime?.name !== 'docker') return done();

  const owed: Condition = {
    type: 'RuntimeTold',
    status: 'False',
    reason: 'RestartOwed',
    message: `Docker on ${name} gives its containers the resolver that was removed, so they have no DNS`,
    fix: `Run \`${restartCommand('docker', facts.serviceManager)}\` on ${name}. That restarts its containers.`,
  };
  if (leaving) {
    const message = `If ${name} has containers of its own, they have no DNS until Docker is restarted. ${owed.fix}`;
    return { ...done(), events: [{ reason: 'RestartOwed', message, warning: true }] };
  }
  const { script, forgotten } = removalCheck({ view, facts, address, mesh: tools.mesh });
  const { state } = shapeStatus(view, name, forgotten);
  const scope = { node: name, removed: { shapes: [script, forgotten], address } };
  // The last of the removals restarts a Docker that has no containers.
  const removing = wasInUse || previous?.operations?.some(({ op }) => op === 'remove');
  return {
    emitted: resolutionMachine.step(from, { ...VACANT, handedOut: state !== 'ready' }, scope),
    conditions: [namesOnly, ...(state === 'failed' && !removing ? [owed] : [])],
  };
}
