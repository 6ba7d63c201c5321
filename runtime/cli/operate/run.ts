import { existsSync } from 'node:fs';
import { Failure } from '../../../resources/failure.ts';
import { hostPaths } from '../../../resources/paths.ts';
import { programActionId } from '../../../resources/programs.ts';
import type { Release } from '../../../resources/records/release.ts';
import { callNode } from '../../protocol/rpc/control.ts';
import { callHost } from '../../host/client.ts';
import { readIdentity } from '../../plane/keys/identity.ts';
import { locate } from '../../plane/store/locate.ts';
import { attach } from './attach.ts';
import { type OnNode, openMesh, partOf, releaseOf, splitTarget } from './target.ts';

export interface CallOptions extends OnNode {
  /** Call as the node whose host runs under this folder. */
  root?: string;
  asNode?: boolean;
}

export async function run(words: string[], options: OnNode): Promise<void> {
  await start('jobs', 'job', parse(words), options);
}

export async function call(words: string[], options: CallOptions): Promise<void> {
  const request = parse(words);
  if (!isNodeCall(options)) return start('capabilities', 'capability', request, options);
  const { name, part, args } = request;
  const { node, root } = options;
  if (!node || !part) {
    throw new Failure(
      'A node does not know where an assignment runs, or what it offers.',
      `Write it in full: mesh call --node NODE ${name}/${part ?? 'CAPABILITY'}`,
    );
  }
  const params = { node, id: programActionId(name, `capabilities/${part}`), args };
  await attach((io) => callHost('call', params, io, root), !process.stdin.isTTY);
}

/** A machine with a host and no control plane of this user's can only call as its node. */
function isNodeCall(options: CallOptions): boolean {
  if (options.asNode || options.root !== undefined) return true;
  return !options.store && !options.state && existsSync(hostPaths.state) && !readIdentity(locate(options).state);
}

interface Invocation {
  name: string;
  part?: string;
  args: string[];
}

function parse([first = '', ...rest]: string[]): Invocation {
  const { name, part } = splitTarget(first);
  return part === undefined ? { name, part: rest[0], args: rest.slice(1) } : { name, part, args: rest };
}

async function start(
  folder: 'jobs' | 'capabilities',
  what: string,
  { name, part, args }: Invocation,
  options: OnNode,
): Promise<void> {
  const mesh = openMesh(options);
  const release = releaseOf(mesh, name, options.node);
  const id = programActionId(
    release.id,
    `${folder}/${partOf(release, what, release.programs?.features[folder] ?? [], part)}`,
  );
  refuseSuspended(release);
  await attach(
    (io) => callNode(mesh.folder, release.node, 'run', { id, args }, io),
    folder === 'capabilities' && !process.stdin.isTTY,
  );
}

export function refuseSuspended({ assignment, suspend }: Release): void {
  if (suspend) throw new Failure(`${assignment} is suspended.`, 'Remove `suspend` from the assignment first.', 1);
}
