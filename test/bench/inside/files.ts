import { equal } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { record, type Samples } from '../figures.ts';
import { run, timed, until } from './commands.ts';
import { type Keeper, keepers, type Work } from './keepers.ts';
import type { Job } from './main.ts';
import { startTimeline } from './timeline.ts';

const PACKAGES = 'bash coreutils curl dpkg grep gzip iproute2 procps sed tar'.split(' ');
/** For what a tool does after it has finished, so that the next turn does not pay for it. */
const REST = 1200;

export async function timeFiles({ rounds, peers }: Job): Promise<Samples> {
  const samples: Samples = {};
  for (let round = 0; round < rounds / 3; round++) {
    for (const tool of ['mesh', ...peers]) {
      const [keeper, work] = [keepers[tool]!, workOf(`${tool}-${round}`)];
      keeper.describe(work);
      const timeline = tool === 'mesh' ? startTimeline(samples, 'first apply', false) : undefined;
      record(samples, 'first apply', tool, await timed(() => keeper.apply(work)));
      await timeline?.end();
      await check(keeper, work);
      await pause(REST);
      for (let again = 0; again < (tool === 'puppet' ? 1 : 3); again++) {
        record(samples, 'no change', tool, await timed(() => keeper.again(work)));
      }
      if (tool === 'mesh') {
        record(samples, 'children', tool, await childrenOfHost(() => keeper.again(work)));
        for (const path of Object.keys(work.files).slice(0, 5)) record(samples, 'reaction', tool, await regrow(path));
      }
      await keeper.remove(work);
      await pause(REST);
    }
  }
  return samples;
}

/** Names and contents are new in each round, so that nothing is found in a cache. */
function workOf(name: string): Work {
  const folder = `/etc/${name}`;
  const files = Array.from({ length: 200 }, (_, at) => [`${folder}/${at}.conf`, `${name} = ${at}\n`.repeat(20)]);
  const services = Array.from({ length: 5 }, (_, at) => `${name}-s${at}`);
  return { name, folder, files: Object.fromEntries(files), services, packages: PACKAGES };
}

/** A tool that ended early without doing the work must not get a figure. */
async function check(keeper: Keeper, { files, services }: Work) {
  for (const [path, text] of Object.entries(files)) equal(readFileSync(path, 'utf8'), text);
  for (const unit of services.map(keeper.unit)) {
    equal(await run('systemctl', 'is-active', unit), 'active');
    equal(await run('systemctl', 'is-enabled', unit), 'enabled');
  }
}

async function regrow(path: string): Promise<number> {
  await pause(300);
  rmSync(path);
  return timed(() => until(`${path} is back`, () => existsSync(path), 1));
}

async function childrenOfHost(work: () => Promise<unknown>): Promise<number> {
  const pid = await run('systemctl', 'show', '--value', '--property=MainPID', 'mesh-host');
  const tracer = spawn('strace', ['-f', '-z', '--trace=execve', '-o', '/tmp/trace', '-p', pid]);
  await once(tracer.stderr, 'data');
  await work();
  tracer.kill();
  await once(tracer, 'exit');
  return readFileSync('/tmp/trace', 'utf8').split('execve(').length - 1;
}
