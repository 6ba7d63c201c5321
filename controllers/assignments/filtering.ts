import { heldCondition, unlessConfirmed } from '../../resources/sdk/holds.ts';
import { active, type Admission, instances } from '../../resources/records/instance.ts';
import { claimants, seatKey } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { byModule, type Candidate } from './fitness.ts';
import { inAssignment, inModule, type Obstacle, refuse } from './verdict.ts';

const withFirewalledPorts = defineIndex(instances, (instance) =>
  firewalledPorts(active(instance)).length > 0 ? [instance.node] : [],
);

/** A limit on who may connect is refused where nothing would enforce it. */
export function unenforceable(view: View, { resolved, spec, node }: Candidate): Obstacle | undefined {
  const limited = Object.entries(resolved.endpoints).find(([name, { container, machinePort, reach, label }]) => {
    if (machinePort === undefined || reach === 'public') return false;
    const onMachine = container === undefined || resolved.module.spec.containers[container]?.hostNetwork;
    return onMachine ? spec.endpoints[name]?.reach !== undefined && !label : reach !== 'machine';
  });
  if (!limited && resolved.module.spec.firewall.length === 0) return undefined;
  if (resolved.holds.includes('mesh-filter') || view.find(claimants, seatKey('mesh-filter', node)).length > 0)
    return undefined;
  const filter = view
    .find(byModule, `${node} nftables`)
    .find(({ key }) => view.document(instances, key)?.state === 'held');
  const bring = filter
    ? `List ${filter.value.assignment} under \`takeOver\` in the Node ${node}`
    : `Assign \`nftables\` to ${node} with \`holds: [mesh-filter]\``;
  if (!limited) {
    return refuse(
      'NoFilter',
      `${resolved.moduleName} has firewall rules, and nothing holds mesh-filter on ${node} to enforce them.`,
      `${bring}.`,
      inModule(resolved, 'firewall'),
    );
  }
  const [name, { reach }] = limited;
  const message = `${node} cannot keep the endpoint ${name} to reach "${reach}": nothing holds mesh-filter there.`;
  return refuse(
    'NoFilter',
    message,
    `${bring}, or choose another \`reach\`.`,
    inAssignment(resolved.assignment, 'endpoints', name, 'reach'),
  );
}

/** Of the instance that holds a node's filter: what anyone could reach if it let go. */
export function wouldExpose(view: View, key: string, node: string, { holds }: Admission): string | undefined {
  if (!holds.includes('mesh-filter')) return undefined;
  const others = view.find(claimants, seatKey('mesh-filter', node)).filter((it) => it.key !== key);
  if (others.some(({ value }) => !value.unwanted)) return undefined;
  const ports = view
    .find(withFirewalledPorts, node)
    .filter((it) => it.key !== key)
    .flatMap(({ value }) => firewalledPorts(value.admitted).map((port) => `port ${port} of ${value.assignment}`));
  return ports.length > 0
    ? `would leave ${node} without a filter, and open ${ports.join(', ')} to everyone`
    : undefined;
}

/** Holds an edit that gives up the filter while a reach depends on it. */
export function givesUpFilter(
  view: View,
  { key, resolved, node, standing }: Candidate,
  generation: number,
): Obstacle | undefined {
  const exposure = standing && !resolved.holds.includes('mesh-filter') && wouldExpose(view, key, node, standing);
  if (!exposure) return undefined;
  const hold = unlessConfirmed(
    view,
    ['filter', key, generation],
    `taking mesh-filter from ${resolved.assignment} ${exposure}`,
  );
  return hold && { verdict: 'held', hold, condition: heldCondition(hold, 'undo the edit') };
}

/** The ports that listen on every address, and that only the filter keeps to their reach. */
function firewalledPorts(admission: Admission | undefined): number[] {
  if (!admission || admission.suspend) return [];
  return Object.values(admission.endpoints).flatMap(({ container, machinePort, reach, label }) => {
    if (machinePort === undefined || reach === 'public') return [];
    const onMachine = container === undefined || admission.module.spec.containers[container]?.hostNetwork;
    return (onMachine ? reach !== 'team' && !label : reach !== 'machine') ? [machinePort] : [];
  });
}
