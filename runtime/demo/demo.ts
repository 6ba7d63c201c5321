import { join, relative } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { Failure } from '../../resources/failure.ts';
import { tether } from '../plane/supervisor/child.ts';
import { type DemoPaths, prepareFolder } from './folder.ts';

const NODES = ['hub', 'ace', 'nas'];

/** Runs the real control plane and three real partial hosts on a copy of an example store, until a signal. */
export async function runDemo(paths: DemoPaths): Promise<void> {
  const { cli, folder } = paths;
  const env = await prepareFolder(paths);
  const prefix = await tether();
  const over = new AbortController();
  let failure: Failure | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => over.abort());

  const running: ResultPromise[] = [];
  const start = (name: string, args: string[]): void => {
    const log = join(folder, 'logs', `${name}.log`);
    const [program = '', ...rest] = [...prefix, process.execPath, cli, ...args];
    // In a group of its own, so that Ctrl-C reaches only us and each process is told once.
    const child = execa(program, rest, {
      env,
      stdio: ['ignore', 'ignore', { file: log }],
      detached: true,
      reject: false,
      buffer: false,
    });
    running.push(child);
    void child.then(() => {
      if (over.signal.aborted) return;
      if (name !== 'control-plane' && ready) return say(`The host of ${name} has ended. Its log is ${shown(log)}.`);
      failure = new Failure(`The demo's ${name} has ended.`, `Its log is ${shown(log)}.`);
      over.abort();
    });
  };
  const mesh = (args: string[], stdout: 'pipe' | 'inherit' = 'pipe') =>
    execa(process.execPath, [cli, ...args], {
      env,
      stdin: 'ignore',
      stdout,
      detached: true,
      cancelSignal: over.signal,
    });

  let ready = false;
  try {
    say(`Starting a control plane and ${NODES.length} hosts in ${shown(folder)}/ …`);
    start('control-plane', ['up', '--listen', '127.0.0.1:0', '--metrics', '127.0.0.1:0']);
    await untilStarted(() => mesh(['wait', 'modules', '--timeout', '2m']), over.signal);
    const tokens = await Promise.all(NODES.map((node) => mesh(['token', 'create', node])));
    NODES.forEach((node, index) =>
      start(node, ['host', '--root', join(folder, 'machines', node), '--token', tokens[index]!.stdout ?? '']),
    );
    await mesh(['wait', '--all', '--timeout', '2m']);
    ready = true;
    say('');
    await mesh(['describe'], 'inherit');
    process.stdout.write(guide(shown(folder)));
    if (!over.signal.aborted) await new Promise((resolve) => over.signal.addEventListener('abort', resolve));
  } catch (error) {
    const { stderr, message } = error as { stderr?: string; message: string };
    if (!over.signal.aborted) failure = new Failure(stderr || message, `The logs are in ${shown(folder)}/logs/.`);
  }
  over.abort();
  for (const child of running) child.kill();
  await Promise.all(running);
  if (failure) throw failure;
  say('\nThe demo has ended. `npm start` begins a fresh one.');
}

/** `mesh wait` gives a control plane only a few seconds to appear, which a busy machine can overrun. */
async function untilStarted(wait: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  for (let attemptsLeft = 10; ; attemptsLeft--) {
    try {
      return void (await wait());
    } catch (error) {
      if (signal.aborted || attemptsLeft === 0 || (error as { exitCode?: number }).exitCode !== 2) throw error;
    }
  }
}

function guide(folder: string): string {
  return `
The mesh is running. Each machine is a folder under ${folder}/machines/.

Next, edit ${folder}/store/assignments.yaml and change GREETING. Then, in another terminal:

  ${folder}/mesh wait --all
  cat ${folder}/machines/ace/etc/motd

${folder}/mesh is \`mesh\` for this demo. Also try:

  ${folder}/mesh describe assignment notes
  ${folder}/mesh call notes/add buy milk
  rm ${folder}/machines/ace/etc/motd    # the host puts it back

Make a mistake in the store, and \`${folder}/mesh describe\` says where it is. Ctrl-C ends the demo.
`;
}

/** From where the command was typed, which npm passes on. */
function shown(path: string): string {
  const near = relative(process.env.INIT_CWD ?? '.', path);
  return near.startsWith('..') ? path : near;
}

function say(text: string): void {
  process.stderr.write(`${text}\n`);
}
