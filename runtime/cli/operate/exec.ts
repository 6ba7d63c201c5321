import { EventEmitter } from 'node:events';
import { apiOf } from '../api.ts';
import { attach } from './attach.ts';
import { type OnNode, splitTarget } from './target.ts';

export interface ExecOptions extends OnNode {
  container?: string;
  user?: string;
  /** Default: whether this process has one. */
  tty?: boolean;
}

export async function exec(target: string, command: string[], options: ExecOptions): Promise<void> {
  const api = apiOf(options);
  const { name: assignment, part: container } = splitTarget(target, options.container);
  const { node, user } = options;
  const { stdin, stdout } = process;
  const tty = options.tty ?? Boolean(stdin.isTTY && stdout.isTTY);
  const size = (): object => ({ columns: stdout.columns, rows: stdout.rows });
  const input = { assignment, node, container, command: command.length > 0 ? command : ['sh'], user, tty, ...size() };
  const notices = new EventEmitter();
  const resized = (): boolean => notices.emit('notice', size());
  const raw = tty && stdin.isTTY;
  await attach(async (io) => {
    if (raw) stdin.setRawMode(true);
    stdout.on('resize', resized);
    try {
      return await api.duplex('POST /v1/assignments/{assignment}/exec', input, { ...io, notices });
    } finally {
      stdout.off('resize', resized);
      if (raw) stdin.setRawMode(false);
    }
  }, true);
}
