import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { eventually } from '../../support/eventually.ts';
import type { Machine } from '../lab.ts';
import { argvOf } from '../place.ts';

let bundle;

/** Starts driver.ts in a machine: under systemd, as the service `driver`, just as a host would run. */
export async function drive(machine: Machine) {
  bundle ??= build({
    entryPoints: [join(import.meta.dirname, 'driver.ts')],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    write: false,
  });
  await machine.write('/opt/driver.cjs', (await bundle).outputFiles[0].text);
  const service = machine.base === 'systemd' ? ['systemd-run', '--quiet', '--pipe', '--collect', '--unit=driver'] : [];
  const [program, ...args] = machine.enter(argvOf([...service, '/usr/local/bin/node', '/opt/driver.cjs']));
  const child = spawn(program!, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = new Promise((resolve) => child.once('exit', resolve));
  child.stdin.on('error', () => {});
  const waiting = new Map();
  createInterface({ input: child.stdout }).on('line', (line) => {
    const answer = JSON.parse(line);
    waiting.get(answer.number)(answer);
  });

  async function call(name, ...args) {
    const number = waiting.size;
    const answered = new Promise((resolve) => waiting.set(number, resolve));
    child.stdin.write(`${JSON.stringify({ number, name, args })}\n`);
    const { value, error } = await Promise.race([answered, exited.then(() => ({ error: 'the driver has ended' }))]);
    if (error) throw new Error(error);
    return value;
  }

  /** Waits for a state, or for a reason, and gives the report. */
  const until = ({ id }, wanted = 'ready') =>
    eventually(
      async () => {
        const report = await call('report', id);
        if (report.state === wanted || report.reason === wanted) return report;
        throw new Error(`${id} is not ${wanted}: ${JSON.stringify({ ...report, history: report.history.slice(-8) })}`);
      },
      { timeout: 45_000, interval: 25 },
    );

  return {
    call,
    until,
    apply: (shape, wanted = 'ready') => call('declare', shape).then(() => until(shape, wanted)),
    async drop(...shapes) {
      await call('drop', ...shapes.map(({ id }) => id));
      for (const shape of shapes) await until(shape, 'removed');
    },
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
}
