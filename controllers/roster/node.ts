import { isIP } from 'node:net';
import { heldCondition, unlessConfirmed } from '../../resources/sdk/holds.ts';
import type { NodeDefaults, NodeSpec } from '../../resources/kinds/index.ts';
import { type LazyFacts, machineStage, type MachineStep } from '../../resources/sdk/machine.ts';
import { unansweredSince } from '../../resources/presence.ts';
import type { MachineFacts, Profile } from '../../resources/profile.ts';
import { instances, instancesByNode } from '../../resources/records/instance.ts';
import { type Presence, profiles, requested, requests } from '../../resources/records/link.ts';
import { type Node, nodes, settings, settingsOf } from '../../resources/records/node.ts';
import { resources, wanted } from '../../resources/records/resource.ts';
import { type Context, sameKey } from '../../resources/sdk/stage.ts';
import { allocate } from './address.ts';
import { type Facts, machine } from './machine.ts';

export const nodeStage = machineStage<Node>({
  writes: nodes,
  reads: [resources.Node, requests, profiles, settings],
  feedback: [instances],
  sources: [sameKey(resources.Node)],
  machine,
  reconcile,
});

function reconcile(name: string, { view, previous }: Context<Node>): MachineStep<Node> {
  const resource = wanted(view, 'Node', name);
  const before = previous?.value;
  const presence = view.get(profiles, name);
  const leave = requested(view, 'leave', name);

  if (!resource && before?.facts && !before.leaving && !leave) {
    const message = `the Node ${name} was deleted. Its host is locked out, and the rest of the mesh still counts on it`;
    const hold = unlessConfirmed(view, ['node', name, view.get(resources.Node, name)?.generation], message);
    if (hold) return { holds: [hold], conditions: [heldCondition(hold, 'put its file back')] };
  }

  const facts: LazyFacts<Facts> = {
    joined: presence !== undefined,
    connected: presence !== undefined && unansweredSince(presence) === undefined,
    askedToLeave: leave !== undefined,
    deleted: !resource,
    cleared: () => view.find(instancesByNode, name).length === 0,
  };
  if (!resource) {
    if (!before) return 'gone';
    // A deleted Node is revoked, so its host can confirm nothing more.
    const value = { ...before, facts: undefined };
    return { emitted: machine.step(previous?.state, facts, { name, presence, value }) };
  }

  const { network, nodeDefaults } = settingsOf(view);
  const spec = withDefaults(resource.spec, nodeDefaults);
  const { address, refusal } = allocate(view, name, network, spec.address, before?.address);
  const observedGeneration = resource.generation;
  const value: Node | undefined = address
    ? {
        name,
        labels: resource.labels,
        spec,
        address,
        directAddress: directAddress(spec, presence),
        adopted: spec.adopted ?? (presence?.profile.busy.length ?? 0) > 0,
        facts: presence && leave?.options?.force !== true ? stableFacts(presence.profile) : undefined,
      }
    : undefined;
  return {
    emitted: machine.step(previous?.state, facts, { name, presence, value, observedGeneration }),
    conditions: refusal && [{ ...refusal, observedGeneration }],
  };
}

function withDefaults(spec: NodeSpec, defaults: NodeDefaults): NodeSpec {
  return {
    ...spec,
    publicDomain: spec.publicDomain ?? defaults.publicDomain,
    adopted: spec.adopted ?? defaults.adopted,
    ingress: { ...defaults.ingress, ...spec.ingress },
    ssh: { ...defaults.ssh, ...spec.ssh },
    firewall: [...defaults.firewall, ...spec.firewall],
    values: { ...defaults.values, ...spec.values },
  };
}

/** A hosts file needs an address, so for an endpoint that is a name we take the one that the node dials from. */
function directAddress({ endpoint, site }: NodeSpec, presence: Presence | undefined): string | undefined {
  if (endpoint) return isIP(endpoint) ? endpoint : presence?.from.replace(/^::ffff:/, '');
  return site?.address.split('/')[0];
}

function stableFacts(profile: Profile): MachineFacts {
  const { os, serviceManager, arch, memory, shapes, capability, root, runtime, keys } = profile;
  return { os, serviceManager, arch, memory, shapes, capability, root, runtime, keys };
}
