import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';
import { containerRole } from '../../../resources/names.ts';
import { serviceNames } from '../../../resources/paths.ts';
import { daemonName, programActionId } from '../../../resources/programs.ts';
import { instanceKey, instances } from '../../../resources/records/instance.ts';
import type { Release } from '../../../resources/records/release.ts';
import { shapeId } from '../../../resources/shapes/id.ts';
import { type CallIo, callNode } from '../../protocol/rpc/control.ts';
import { attach, type Exited } from './attach.ts';
import { colourOnly } from './colour-only.ts';
import { type Mesh, type OnNode, openMesh, partOf, releasesOf, splitTarget } from './target.ts';

export interface LogsOptions extends OnNode {
  follow?: boolean;
  tail?: number;
}

interface Source {
  node: string;
  label: string;
  params: { id: string } | { role: string };
}

/** Several containers or nodes are read side by side, each line under its name. */
export async function logs(target: string, part: string | undefined, options: LogsOptions): Promise<void> {
  const mesh = openMesh(options);
  const sources = sourcesOf(mesh, target, part, options.node);
  const { follow, tail } = options;
  const read = ({ node, params }: Source, io: CallIo): Promise<Exited> =>
    callNode(mesh.folder, node, 'logs', { ...params, follow, tail }, io);
  const readAll = async (io: CallIo): Promise<Exited> => {
    if (sources.length === 1) return read(sources[0]!, io);
    const width = Math.max(...sources.map(({ label }) => label.length));
    const codes = await Promise.all(
      sources.map(async (source) => {
        const [stdout, stderr] = [io.stdout!, io.stderr!].map((to) => prefixed(`${source.label.padEnd(width)} | `, to));
        const { exitCode } = await read(source, { ...io, stdout, stderr }).catch((error: unknown) => {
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

function sourcesOf(mesh: Mesh, target: string, word: string | undefined, node: string | undefined): Source[] {
  const host = /^nodes?\/(.+)$/i.exec(target)?.[1];
  if (host) return [{ node: host, label: host, params: { id: shapeId.service(serviceNames.host) } }];
  const { name, part } = splitTarget(target, word);
  const all = releasesOf(mesh, name, node);
  return all.flatMap((release) => {
    const running = runningParts(mesh, release);
    const jobs = (release.programs?.features.jobs ?? []).map(
      (job) => [job, { id: programActionId(release.id, `jobs/${job}`) }] as const,
    );
    const parts = new Map<string, Source['params']>([...jobs, ...running]);
    if (parts.size === 0) throw new Failure(`${name} has no container, daemon or job, and so no logs.`, undefined, 1);
    const usual = running.length > 0 ? running.map(([it]) => it) : [...parts.keys()];
    const chosen = part === undefined ? usual : [partOf(release, 'container, daemon or job', [...parts.keys()], part)];
    return chosen.map((it) => ({
      node: release.node,
      label: all.length > 1 ? `${release.node}/${it}` : it,
      params: parts.get(it)!,
    }));
  });
}

/** The holder of `mesh-proxy`, `mesh-resolver` and so on runs the service of that name. */
function runningParts(
  { state }: Mesh,
  { assignment, node, id, containers, programs }: Release,
): [string, Source['params']][] {
  const holds = state.get(instances, instanceKey(assignment, node))?.value?.admitted?.holds ?? [];
  return [
    ...Object.keys(containers).map((name): [string, Source['params']] => [name, { role: containerRole(id, name) }]),
    ...(programs?.features.daemon
      ? [['daemon', { id: shapeId.service(daemonName(id)) }] as [string, Source['params']]]
      : []),
    ...holds
      .filter((seat) => Object.values(serviceNames).includes(seat))
      .map((seat): [string, Source['params']] => [seat, { id: shapeId.service(seat) }]),
  ];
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
