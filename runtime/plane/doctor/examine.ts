import { promise as queue } from 'fastq';
import { Failure, isFailure, messageOf } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { type Node, nodes } from '../../../resources/records/node.ts';
import { type Release, releases } from '../../../resources/records/release.ts';
import type { Examination, Result } from './examination.ts';
import { examineNames } from './names.ts';
import { examineProvisions } from './provisions.ts';
import { examineReach } from './reach.ts';

const AT_ONCE = 16;
/** When every node is examined, each pings at most this many, so that the work does not grow with the pairs. */
const SAMPLE = 24;

export async function examine(examination: Examination, only?: string): Promise<Result[]> {
  const all = examination.state.list(nodes).flatMap(({ value }) => (value && !value.leaving ? [value] : []));
  all.sort((a, b) => (a.name < b.name ? -1 : 1));
  if (only !== undefined && !all.some(({ name }) => name === only)) {
    const hint = didYouMean(
      only,
      all.map(({ name }) => name),
      'Add a Node to the store.',
    );
    throw new Failure(`There is no node ${only}.`, hint, 1);
  }
  const joined = all.filter(({ facts }) => facts);
  const bound = examination.state
    .list(releases)
    .flatMap(({ key, value }) => (value && !value.suspend && !value.leaving ? [{ key, release: value }] : []));
  const work = queue((node: Node) => {
    const index = joined.indexOf(node);
    const following = [...joined.slice(index + 1), ...joined.slice(0, Math.max(index, 0))];
    const own = bound.filter(({ release }) => release.node === node.name);
    return examineNode(examination, node, only ? following : following.slice(0, SAMPLE), own);
  }, AT_ONCE);
  const chosen = all.filter(({ name }) => only === undefined || name === only);
  return (await Promise.all(chosen.map((node) => work.push(node)))).flat();
}

async function examineNode(
  examination: Examination,
  node: Node,
  others: Node[],
  bound: { key: string; release: Release }[],
): Promise<Result[]> {
  const { name, facts } = node;
  const link = { node: name, check: 'link' as const };
  if (!facts)
    return [
      {
        ...link,
        status: 'failed',
        layer: 'link',
        message: 'It has not joined',
        fix: `Run \`mesh token create ${name}\`.`,
      },
    ];
  if (!(await examination.answers(name))) {
    const fix = 'See that it is on, that its host runs, and that it reaches the control plane.';
    return [
      {
        ...link,
        status: 'failed',
        layer: 'link',
        message: 'It is disconnected, so nothing could be tried from it',
        fix,
      },
    ];
  }
  if (facts.root !== undefined)
    return [
      { ...link, status: 'ok', message: 'It is connected. A host under --root has no network of its own to try' },
    ];

  const attempt = (check: Result['check'], work: Promise<Result[]>): Promise<Result[]> =>
    work.catch((error: unknown) => [
      {
        node: name,
        check,
        status: 'failed',
        layer: 'host',
        message: messageOf(error),
        fix: isFailure(error) ? error.fix : undefined,
      },
    ]);
  const [names, reach] = await Promise.all([
    attempt('names', examineNames(examination, node)),
    attempt('reach', examineReach(examination, node, others)),
  ]);
  const unreached = new Set(reach.flatMap(({ peer }) => peer ?? []));
  const results = [...names, ...reach];
  for (const { key, release } of bound)
    results.push(...(await attempt('provision', examineProvisions(examination, key, release, unreached))));
  return results;
}
