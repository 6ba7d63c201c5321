import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { codeOf, messageOf } from '../../../resources/failure.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { Exited } from '../../protocol/link/host-calls.ts';
import type { CallIo } from '../../protocol/rpc/call.ts';
import { apiOf } from '../api.ts';
import { attach } from './attach.ts';
import { colourOnly } from './colour-only.ts';
import { type OnNode, splitTarget } from './target.ts';

export interface LogsOptions extends OnNode {
  follow?: boolean;
  tail?: number;
}

interface Source {
  label: string;
  read(io: CallIo): Promise<Exited>;
}

/** Several containers or nodes are read side by side, each line under its name. */
export async function logs(target: string, part: string | undefined, options: LogsOptions): Promise<void> {
  const sources = await sourcesOf(apiOf(options), target, part, options);
  const readAll = async (io: CallIo): Promise<Exited> => {
    if (sources.length === 1) return sources[0]!.read(io);
    const width = Math.max(...sources.map(({ label }) => label.length));
    const codes = await Promise.all(
      sources.map(async (source) => {
        const [stdout, stderr] = [io.stdout!, io.stderr!].map((to) => prefixed(`${source.label.padEnd(width)} | `, to));
        const { exitCode } = await source.read({ ...io, stdout, stderr }).catch((error: unknown) => {
          if (codeOf(error) === 'CANCELLED' || codeOf(error) === 'NOT_RUNNING') throw error;
          stderr!.write(`${messageOf(error)}\n`);
          return { exitCode: 1 };
        });
        await endAll([stdout!, stderr!]);
        return exitCode;
      }),
    );
    return { exitCode: Math.max(...codes) };
  };
  const colour = !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const [stdout, stderr] = [process.stdout, process.stderr].map((to) =>
    to.isTTY ? colourOnly(to, colour) : undefined,
  );
  try {
    await attach((io) => readAll({ ...io, ...(stdout && { stdout }), ...(stderr && { stderr }) }), false);
  } finally {
    await endAll([stdout, stderr].filter((stream) => stream !== undefined));
  }
}

async function endAll(streams: Writable[]): Promise<void> {
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.end(resolve))));
}

async function sourcesOf(
  api: Api,
  target: string,
  word: string | undefined,
  { node, follow, tail }: LogsOptions,
): Promise<Source[]> {
  const host = /^nodes?\/(.+)$/i.exec(target)?.[1];
  if (host)
    return [{ label: host, read: (io) => api.duplex('GET /v1/nodes/{node}/logs', { node: host, follow, tail }, io) }];
  const { name: assignment, part } = splitTarget(target, word);
  const { items } = await api.call('GET /v1/assignments/{assignment}/log-sources', { assignment, node, part });
  const onSeveral = items.some((item) => item.node !== items[0]!.node);
  return items.map((item) => ({
    label: onSeveral ? `${item.node}/${item.part}` : item.part,
    read: (io) => api.duplex('GET /v1/assignments/{assignment}/logs', { assignment, ...item, follow, tail }, io),
  }));
}

const LONGEST_LINE = 64 * 1024;

function prefixed(prefix: string, to: NodeJS.WritableStream): Writable {
  const decoder = new StringDecoder();
  let rest = '';
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      const lines = (rest + decoder.write(chunk)).split('\n');
      rest = lines.at(-1)!.length > LONGEST_LINE ? '' : lines.pop()!;
      to.write(lines.map((line) => `${prefix}${line}\n`).join(''), () => done());
    },
    final(done) {
      to.write(rest && `${prefix}${rest}\n`, () => done());
    },
  });
}
