import { checkIds } from '../../../resources/checks.ts';
import { teamNetwork } from '../../../resources/names.ts';
import { instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import type { Release, ReleasedBinding } from '../../../resources/records/release.ts';
import { type Examination, findingsOf, type Result } from './examination.ts';

/** Connects to each of an instance's providers by name, from where the instance itself would. */
export async function examineProvisions(
  examination: Examination,
  key: string,
  release: Release,
  unreached: Set<string>,
): Promise<Result[]> {
  const { state } = examination;
  const team = state.get(instances, key)?.value?.admitted?.team ?? 'default';
  const contained = Object.values(release.containers).some(({ run }) => !run.hostNetwork);
  const results: Result[] = [];
  for (const [provision, binding] of Object.entries(release.bindings)) {
    const { host, port, provider } = binding;
    const about = { node: release.node, check: 'provision' as const };
    const subject = `${release.assignment}'s ${provision} from ${splitInstanceKey(provider).assignment}`;
    if (host === undefined || port === undefined || isUdp(examination, binding)) {
      results.push({ ...about, status: 'skipped', message: `${subject} has no TCP port to try` });
      continue;
    }
    const args = ['connect', contained ? teamNetwork(team) : '-', host, String(port)];
    const [finding] = await findingsOf(examination, release.node, checkIds.probe, args);
    if (finding!.verdict === 'ok')
      results.push({ ...about, status: 'ok', message: `${subject} answers at ${host}:${port}` });
    else {
      const { node } = splitInstanceKey(provider);
      const { cause, ...fault } = (await examination.answers(node))
        ? explain(finding!.verdict, finding!.detail, release, binding, unreached)
        : { layer: 'link', cause: `${node} does not answer`, fix: `See that ${node} is on and has its network.` };
      results.push({
        ...about,
        ...fault,
        status: 'failed',
        message: `${subject} does not answer at ${host}:${port}: ${cause}`,
      });
    }
  }
  return results;
}

function isUdp({ state }: Examination, { provider, port }: ReleasedBinding): boolean {
  const endpoints = Object.values(state.get(instances, provider)?.value?.admitted?.endpoints ?? {});
  const matching = endpoints.filter((endpoint) => endpoint.machinePort === port || endpoint.port === port);
  return matching.length > 0 && matching.every(({ protocol }) => protocol === 'udp');
}

function explain(
  verdict: string,
  detail: string,
  release: Release,
  { provider, host }: ReleasedBinding,
  unreached: Set<string>,
) {
  const { assignment, node } = splitInstanceKey(provider);
  const seeProvider = `See \`mesh describe assignment ${assignment}\`.`;
  // The runtime answers for a team's own names, and only while their container runs.
  if (verdict === 'names' && host?.endsWith('.mesh'))
    return { layer: 'provider', cause: 'its container is not running', fix: seeProvider };
  if (verdict === 'names') {
    return {
      layer: 'names',
      cause: 'the name does not resolve',
      fix: `See that ${release.node} holds a resolver, and that its names pass above.`,
    };
  }
  if (verdict === 'refused') return { layer: 'provider', cause: 'nothing listens there', fix: seeProvider };
  if (verdict !== 'silent')
    return { layer: 'runtime', cause: detail, fix: `See \`mesh describe assignment ${release.assignment}\`.` };
  if (unreached.has(node)) return { layer: 'tunnel', cause: `${node} cannot be reached`, fix: 'Mend that first.' };
  return {
    layer: 'filter',
    cause: 'the connection is dropped on the way',
    fix: `Look for another filter with \`nft list ruleset\` on ${node}, and at \`reach\` in ${assignment}.`,
  };
}
