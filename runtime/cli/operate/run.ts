import { existsSync } from 'node:fs';
import { Failure } from '../../../resources/failure.ts';
import { hostPaths } from '../../../resources/paths.ts';
import { programActionId } from '../../../resources/programs.ts';
import { callHost } from '../../host/main.ts';
import { locate, publicIdentity } from '../../plane/main.ts';
import { apiOf } from '../api.ts';
import { attach } from './attach.ts';
import { type OnNode, splitTarget } from './target.ts';

export interface CallOptions extends OnNode {
  /** Call as the node whose host runs under this folder. */
  root?: string;
  asNode?: boolean;
}

export async function run(words: string[], options: OnNode): Promise<void> {
  await start('run', parse(words), options, false);
}

export async function call(words: string[], options: CallOptions): Promise<void> {
  const request = parse(words);
  if (!isNodeCall(options)) return start('call', request, options, !process.stdin.isTTY);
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
  return !options.store && !options.state && existsSync(hostPaths.state) && !publicIdentity(locate(options).state);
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
  verb: 'run' | 'call',
  { name, part, args }: Invocation,
  options: OnNode,
  stdin: boolean,
): Promise<void> {
  const api = apiOf(options);
  const input = { assignment: name, node: options.node, name: part, args };
  await attach((io) => api.duplex(`POST /v1/assignments/{assignment}/${verb}`, input, io), stdin);
}
