import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../../resources/failure.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { FailingPackage } from '../../protocol/api/routes/nodes.ts';

/** A mirror may fail once, and the host tries again. */
const TRIES = 2;

/** Resolves once the node has failed for good to install a package, or with nothing when `signal` aborts. */
export async function packageFailure(api: Api, node: string, signal: AbortSignal): Promise<Failure | undefined> {
  // An earlier run may have left failures whose cause is mended, so only those since the start count.
  const before = new Map((await failingPackages(api, node)).map(({ id, failures }) => [id, failures]));
  while (await pause(500, true, { signal }).catch(() => false)) {
    const stuck = await failingPackages(api, node);
    if (!stuck.some(({ id, failures }) => failures >= TRIES && failures !== before.get(id))) continue;
    const fixes = [...new Set(stuck.flatMap(({ fix }) => fix ?? []))];
    return new Failure(
      `The control plane runs and ${node} has joined, but a package is missing:\n` +
        stuck.map(({ id, message }) => `  ${message ?? id}`).join('\n'),
      [...fixes, 'The mesh keeps trying. Once that is mended, run this command again to see it through.'].join(' '),
      1,
    );
  }
  return undefined;
}

export async function failingPackages(api: Api, node: string): Promise<FailingPackage[]> {
  return (await api.call('GET /v1/nodes/{node}/setup', { node })).failingPackages;
}
