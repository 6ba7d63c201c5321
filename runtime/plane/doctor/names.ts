import { checkIds, diagnose, ISOLATED, placeOf } from '../../../resources/checks.ts';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import { profiles } from '../../../resources/records/link.ts';
import { resolutions } from '../../../resources/records/network.ts';
import type { Node } from '../../../resources/records/node.ts';
import { type Examination, findingsOf, type Result } from './examination.ts';

export async function examineNames(examination: Examination, { name: node, facts }: Node): Promise<Result[]> {
  const about = { node, check: 'names' as const };
  const record = examination.state.get(resolutions, node);
  if (!record?.value?.address) return [{ ...about, status: 'skipped', message: 'It holds no resolver' }];
  const declared = record.operations?.some((it) => it.op === 'ensure' && it.shape.id === checkIds.names);
  if (!declared) {
    const { message = 'Its resolver is not set up yet', fix } = readyOf(record.conditions) ?? {};
    return [{ ...about, status: 'failed', layer: 'resolver', message, fix }];
  }
  const findings = await findingsOf(examination, node, checkIds.names, []);
  const firewall = examination.state.get(profiles, node)?.value?.profile.firewall;
  const good = findings.filter(({ verdict }) => verdict === 'ok').map(({ subject }) => placeOf(subject));
  const faults = findings
    .filter(({ verdict }) => verdict !== 'ok' && verdict !== ISOLATED)
    .map((finding) => diagnose(finding, { node, ...facts, firewall }));
  const unanswered = findings.filter(({ verdict }) => verdict === ISOLATED);
  return [
    ...(good.length > 0
      ? [{ ...about, status: 'ok' as const, message: `A mesh name resolves on ${good.join(', ')}` }]
      : []),
    ...unanswered.map(({ detail }) => ({
      ...about,
      status: 'skipped' as const,
      message: `No upstream DNS server has ever answered it (${detail}), so only the mesh's names resolve`,
    })),
    ...faults.map(({ layer, message, fix }) => ({ ...about, status: 'failed' as const, layer, message, fix })),
  ];
}
