import { connect } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { record, type Samples } from '../figures.ts';
import type { Web } from '../web.ts';
import { run, timed, until } from './commands.ts';
import type { Job } from './main.ts';
import { type Runner, runners } from './runners.ts';
import { startTimeline } from './timeline.ts';

const POLL = 5;
/** For what a tool does after its container answers, so that the next turn does not pay for it. */
const REST = 200;
/** Some wait this long before a repair, by a setting. Once shows that. */
const SLOW_REPAIR = 4000;

export async function timeContainers({ address, rounds, peers }: Job): Promise<Samples> {
  const samples: Samples = {};
  const tools = (await Promise.all(['mesh', ...peers].map((name) => runners[name]!()))).flat();
  let port = 8000;
  const fresh = (count: number): Web[] =>
    Array.from({ length: count }, () => ({ name: `web-${++port}`, port, greeting: 'one' }));

  async function measure(work: string, tool: Runner, webs: Web[], act: () => Promise<unknown>) {
    const timeline = tool.name === 'mesh' && work !== 'repair' ? startTimeline(samples, work, true) : undefined;
    const answered = timed(async () => {
      for (const web of webs) await answers(address, web);
    });
    record(samples, work, tool.name, (await Promise.all([answered, act()]))[0]);
    await timeline?.end();
    await tool.settle?.();
    await pause(REST);
  }

  async function clear(tool: Runner, set: string, webs: Web[]) {
    await tool.remove(set, webs);
    await until(`${tool.name} has removed ${set}`, async () => (await running()).length === tools.length);
    await pause(REST);
  }

  async function repair(tool: Runner, webs: Web[]) {
    const [id = ''] = await running(`--filter=publish=${webs[0]!.port}`);
    const since = Date.now() / 1000;
    await run('docker', 'rm', '--force', id);
    // Where the tool does not repair, this is the same start by hand.
    await measure('repair', tool, webs, async () => tool.repairs || tool.apply('', webs));
    if (tool.name === 'mesh') await recordReaction(samples, since);
  }

  // One container of each tool stands throughout, so its network exists and its code is warm.
  for (const tool of tools) {
    const webs = fresh(1);
    await measure('first', tool, webs, () => tool.apply('standing', webs));
  }
  for (let round = 0; round < rounds; round++) {
    for (const tool of tools) {
      const isSlow = (samples.repair?.[tool.name]?.[0] ?? 0) > SLOW_REPAIR;
      if (tool.name === 'swarm' && round >= rounds / 3) continue;
      const [set, webs] = [`one-${round}`, fresh(1)];
      await measure('one new', tool, webs, () => tool.apply(set, webs));
      if (tool.changes) {
        webs[0]!.greeting = 'two';
        await measure('one changed', tool, webs, () => tool.apply(set, webs));
      }
      if (tool.repairs ? !isSlow : !tool.changes) await repair(tool, webs);
      await clear(tool, set, webs);
    }
  }
  for (let round = 0; round < rounds / 3; round++) {
    for (const tool of tools) {
      if (round > 0 && tool.name !== 'mesh' && tool.name !== 'compose') continue;
      const [set, webs] = [`twenty-${round}`, fresh(20)];
      await measure('twenty new', tool, webs, () => tool.apply(set, webs));
      await clear(tool, set, webs);
    }
  }
  return samples;
}

/** Attempts overlap: one whose first packet is lost would otherwise wait a second for TCP to send it again. */
function answers(host: string, { name, port, greeting }: Web): Promise<void> {
  return new Promise((resolve, reject) => {
    const attempt = () => {
      let text = '';
      const socket = connect({ host, port, timeout: 500 }, () => socket.write('GET / HTTP/1.0\r\n\r\n'));
      socket.on('error', () => undefined).on('timeout', () => socket.destroy());
      socket.on('data', (bytes) => (text += bytes).endsWith(`\r\n\r\n${greeting}\n`) && end(resolve));
    };
    const polling = setInterval(attempt, POLL);
    const patience = setTimeout(() => end(() => reject(new Error(`${name} never said ${greeting}.`))), 120_000);
    const end = (settle: () => void) => (clearInterval(polling), clearTimeout(patience), settle());
    attempt();
  });
}

async function running(...filters: string[]): Promise<string[]> {
  return (await run('docker', 'ps', '--quiet', ...filters)).split('\n').filter(Boolean);
}

/** From the daemon's event until it is asked for the new container, and until it has made that. By its own clock. */
async function recordReaction(samples: Samples, since: number) {
  const span = [`--since=${since}`, `--until=${Date.now() / 1000}`, '--filter=label=mesh.mesh'];
  const events = await run('docker', 'events', ...span, '--format={{.Action}} {{.TimeNano}} {{.Actor.ID}}');
  const [[, destroyed], [, created, id]] = [/^destroy (\d+)/m.exec(events)!, /^create (\d+) (\w+)/m.exec(events)!];
  const asked = Date.parse(await run('docker', 'container', 'inspect', '--format={{.Created}}', id!));
  record(samples, 'destroy event until', 'asked', asked - Number(destroyed) / 1e6);
  record(samples, 'destroy event until', 'created', (Number(created) - Number(destroyed)) / 1e6);
}
