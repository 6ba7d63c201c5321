import { isIP } from 'node:net';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { heldCondition, unlessConfirmed } from '../../resources/sdk/holds.ts';
import type { NodeDefaults, NodeSpec } from '../../resources/kinds/index.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { unansweredSince } from '../../resources/presence.ts';
import type { MachineFacts, Profile } from '../../resources/profile.ts';
import { instancesByNode } from '../../resources/records/instance.ts';
import { type Presence, profiles, requested } from '../../resources/records/link.ts';
import { type Node, type NodeState, settingsOf } from '../../resources/records/node.ts';
import { resources, wanted } from '../../resources/records/resource.ts';
import type { Context, Step } from '../../resources/sdk/stage.ts';
import { allocate } from './address.ts';
import { machine } from './machine.ts';

export function reconcileNode(name: string, { view, previous }: Context<Node>): Step<Node> {
  const resource = wanted(view, 'Node', name);
  const before = previous?.value;
  const presence = view.get(profiles, name);
  const leave = requested(view, 'leave', name);

  if (!resource && before?.facts && !before.leaving && !leave) {
    const message = `the Node ${name} was deleted. Its host is locked out, and the rest of the mesh still counts on it`;
    const hold = unlessConfirmed(view, ['node', name, view.get(resources.Node, name)?.generation], message);
    if (hold) return { holds: [hold], conditions: [heldCondition(hold, 'put its file back')] };
  }

  const toLeave = !resource || leave !== undefined;
  // A deleted Node is revoked, so its host can confirm nothing more.
  const abandoned = !resource || leave?.options?.force === true;
  const occupied = toLeave && view.find(instancesByNode, name).length > 0;
  const state = advance<typeof machine, NodeState>(machine, previous?.state, {
    joined: presence !== undefined,
    connected: presence !== undefined && unansweredSince(presence) === undefined,
    toLeave,
    cleared: !occupied,
  });
  if (!resource) {
    if (!before || state === 'left') return 'gone';
    return {
      state,
      value: { ...before, facts: undefined, leaving: true },
      conditions: [presenceCondition(name, state, presence)],
    };
  }

  const { network, nodeDefaults } = settingsOf(view);
  const spec = withDefaults(resource.spec, nodeDefaults);
  const { address, refusal } = allocate(view, name, network, spec.address, before?.address);
  const observedGeneration = resource.generation;
  const conditions = [{ ...(refusal ?? presenceCondition(name, state, presence)), observedGeneration }];
  if (!address) return { state, conditions };
  const value: Node = {
    name,
    labels: resource.labels,
    spec,
    address,
    directAddress: directAddress(spec, presence),
    adopted: spec.adopted ?? (presence?.profile.busy.length ?? 0) > 0,
    facts: presence && !abandoned ? stableFacts(presence.profile) : undefined,
    leaving: toLeave || undefined,
  };
  return { state, value, conditions };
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

function presenceCondition(name: string, state: NodeState, presence: Presence | undefined): Condition {
  const since = new Date(unansweredSince(presence) ?? 0).toISOString().replace(/\.\d+Z$/, 'Z');
  switch (state) {
    case 'invited':
      return notReady('Invited', `${name} has not joined yet`, {
        fix: `Run \`mesh token create ${name}\` here, and \`mesh join TOKEN\` on the machine.`,
      });
    case 'linked':
      return ready('Linked', `${name} is linked`);
    case 'disconnected':
      return notReady(
        'Disconnected',
        `${name} ${presence?.connected ? 'has not answered' : 'has been disconnected'} since ${since}`,
        {
          fix: `Check that the machine is on, that its mesh-host service runs, and that it can reach the link. If it is gone for good, run \`mesh leave ${name} --force\`.`,
        },
      );
    default:
      return notReady('Leaving', `${name} is leaving the mesh`, {
        fix:
          unansweredSince(presence) !== undefined
            ? `It is disconnected. If it is gone for good, run \`mesh leave ${name} --force\`.`
            : undefined,
      });
  }
}
