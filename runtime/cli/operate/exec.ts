import { EventEmitter } from 'node:events';
import { containerRole } from '../../../resources/names.ts';
import { callNode } from '../../protocol/rpc/control.ts';
import { attach } from './attach.ts';
import { refuseSuspended } from './run.ts';
import { type OnNode, openMesh, partOf, releaseOf, splitTarget } from './target.ts';

export interface ExecOptions extends OnNode {
  container?: string;
  user?: string;
  /** Default: whether this process has one. */
  tty?: boolean;
}

export async function exec(target: string, command: string[], options: ExecOptions): Promise<void> {
  const mesh = openMesh(options);
  const { name, part } = splitTarget(target, options.container);
  const release = releaseOf(mesh, name, options.node);
  const role = containerRole(release.id, partOf(release, 'container', Object.keys(release.containers), part));
  refuseSuspended(release);
  const { stdin, stdout } = process;
  const tty = options.tty ?? Boolean(stdin.isTTY && stdout.isTTY);
  const size = (): object => ({ columns: stdout.columns, rows: stdout.rows });
  const params = { role, command: command.length > 0 ? command : ['sh'], user: options.user, tty, ...size() };
  const notices = new EventEmitter();
  const resized = (): boolean => notices.emit('notice', size());
  const raw = tty && stdin.isTTY;
  await attach(async (io) => {
    if (raw) stdin.setRawMode(true);
    stdout.on('resize', resized);
    try {
      return await callNode(mesh.folder, release.node, 'exec', params, { ...io, notices });
    } finally {
      stdout.off('resize', resized);
      if (raw) stdin.setRawMode(false);
    }
  }, true);
}
