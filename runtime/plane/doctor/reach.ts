import { checkIds, type Finding } from '../../../resources/checks.ts';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import { allowCommand } from '../../../resources/firewalls.ts';
import { profiles } from '../../../resources/records/link.ts';
import { peerings } from '../../../resources/records/network.ts';
import { type Node, settings } from '../../../resources/records/node.ts';
import { type Examination, findingsOf, type Result } from './examination.ts';

/** How many nodes one call pings at once. */
const BATCH = 50;

interface Target {
  node: Node;
  over: 'overlay' | 'direct';
  address: string;
}

/** Pings each of `others` at the address that its name has, where the topology promises a path. */
export async function examineReach(examination: Examination, from: Node, others: Node[]): Promise<Result[]> {
  const about = { node: from.name, check: 'reach' as const };
  const targets = others.flatMap((other) => targetOf(examination, from, other) ?? []);
  const reached: string[] = [];
  const results: Result[] = [];
  for (const over of ['overlay', 'direct']) {
    const all = targets.filter((target) => target.over === over);
    for (let start = 0; start < all.length; start += BATCH) {
      const batch = all.slice(start, start + BATCH);
      const findings = await findingsOf(examination, from.name, checkIds.probe, [
        'reach',
        over,
        ...batch.map((it) => withMtu(examination, from, it)),
      ]);
      for (const target of batch) {
        const finding = findings.find(({ subject }) => subject === target.address);
        if (finding?.verdict === 'ok') reached.push(target.node.name);
        else if (!(await examination.answers(target.node.name))) results.push({ ...about, ...away(from, target) });
        else results.push({ ...about, ...explain(examination, from, target, finding) });
      }
    }
  }
  const passed = others.filter((other) => !targets.some(({ node }) => node === other)).map(({ name }) => name);
  if (reached.length > 0) results.unshift({ ...about, status: 'ok', message: `It reaches ${listed(reached)}` });
  if (passed.length > 0)
    results.push({ ...about, status: 'skipped', message: `It shares no overlay with ${listed(passed)}` });
  return results;
}

/** A full-sized packet is one that the links of both ends carry. */
function withMtu({ state }: Examination, from: Node, { node, address }: Target): string {
  const sizes = [from, node].flatMap(({ name }) => state.get(profiles, name)?.value?.profile.mtu ?? []);
  return sizes.length > 0 ? `${address}/${Math.min(...sizes)}` : address;
}

/** What to run on each of these nodes that has a firewall besides ours. */
function firewallAdvice(state: Examination['state'], names: string[]): string {
  const port = state.get(settings, 'mesh')?.value?.overlayPort;
  const advice = names.map((name) => {
    const firewall = state.get(profiles, name)?.value?.profile.firewall;
    return firewall && port
      ? ` ${name} runs ${firewall}: run \`${allowCommand(firewall, { tunnel: port })}\` there.`
      : '';
  });
  return advice.join('');
}

function targetOf({ state }: Examination, from: Node, node: Node): Target | undefined {
  const onOverlay = ({ name }: Node): boolean => state.get(peerings, name)?.value?.overlay !== undefined;
  if (onOverlay(node)) return onOverlay(from) ? { node, over: 'overlay', address: node.address } : undefined;
  const dialable = node.spec.endpoint !== undefined || node.spec.site?.name === from.spec.site?.name;
  return dialable && node.directAddress ? { node, over: 'direct', address: node.directAddress } : undefined;
}

function away(from: Node, { node: { name }, address }: Target): Omit<Result, 'node' | 'check'> {
  return {
    status: 'failed',
    layer: 'link',
    peer: name,
    message: `${from.name} does not reach ${name} at ${address}: ${name} does not answer the control plane either`,
    fix: `See that ${name} is on and has its network.`,
  };
}

function explain(
  { state }: Examination,
  from: Node,
  target: Target,
  finding?: Finding,
): Omit<Result, 'node' | 'check'> {
  const to = target.node;
  const record = state.get(peerings, from.name);
  const sameSite = from.spec.site !== undefined && from.spec.site.name === to.spec.site?.name;
  const hub = sameSite || to.spec.endpoint ? undefined : record?.value?.overlay?.through;
  const failed = (layer: string, cause: string, fix?: string) => ({
    status: 'failed' as const,
    layer,
    peer: to.name,
    message: `${from.name} does not reach ${to.name} at ${target.address}: ${cause}`,
    fix,
  });
  switch (finding?.verdict) {
    case 'down':
      return failed(
        'tunnel',
        `mesh0 is not up on ${from.name}`,
        readyOf(record?.conditions)?.fix ?? `See \`mesh describe node ${from.name}\`.`,
      );
    case 'unpeered':
      return failed('topology', 'no peer leads there', record?.conditions?.find(({ type }) => type === 'Meshed')?.fix);
    case 'handshake':
      return failed(
        'tunnel',
        `there is no WireGuard handshake with ${hub ?? to.name}`,
        `See that ${hub ?? to.name} is on, that its address is right, and that the tunnel's UDP port gets through.${firewallAdvice(state, [hub ?? to.name])}`,
      );
    case 'beyond':
      return hub
        ? failed(
            'hub',
            `${hub} answers, but forwards nothing between them`,
            `Run \`mesh doctor ${hub}\`. If it reaches both, a filter of its own drops what it forwards.${firewallAdvice(state, [hub, to.name])}`,
          )
        : failed(
            'filter',
            'the tunnel had a handshake lately, and pings go unanswered',
            `See that ${to.name} is on, and that no other filter there drops what arrives on mesh0.${firewallAdvice(state, [to.name])}`,
          );
    case 'size':
      return failed(
        'path',
        'small packets pass and large ones do not',
        "Something between them drops fragmented UDP, on a path with a smaller MTU than their own links have. Lower the MTU of either node's link to that of the path.",
      );
    case 'path':
      return failed('path', 'pings go unanswered', `See that ${to.name} is on and that its address is right.`);
    default:
      return {
        status: 'skipped',
        message: `${to.name} was not tried: ${finding?.detail || 'no answer from the probe'}`,
      };
  }
}

function listed(names: string[]): string {
  return names.length > 8 ? `${names.slice(0, 6).join(', ')} and ${names.length - 6} more` : names.join(', ');
}
