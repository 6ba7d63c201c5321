import { Writable } from 'node:stream';
import type { Where } from '../cli/command.ts';
import { callControl, callNode } from '../control/control.ts';
import { openState } from '../state/open.ts';
import { locate } from '../store/locate.ts';
import type { Examination } from './examination.ts';
import { examine } from './examine.ts';
import { renderResults } from './report.ts';

/** Gives the exit code: 1 where anything failed. */
export async function doctor(node: string | undefined, options: Where & { output?: string }): Promise<0 | 1> {
  const { state } = locate(options);
  // Without a control plane, every node would be blamed in turn.
  await callControl(state, 'supervisor', 'ps');
  const run: Examination['run'] = async (name, id, args) => {
    const printed = { stdout: '', stderr: '' };
    const into = (stream: keyof typeof printed): Writable =>
      new Writable({ write: (chunk, _encoding, done) => ((printed[stream] += String(chunk)), done()) });
    await callNode(state, name, 'run', { id, args }, { stdout: into('stdout'), stderr: into('stderr') });
    return printed;
  };
  const results = await examine({ state: openState(state), run }, node?.replace(/^nodes?\//i, ''));
  process.stdout.write(
    options.output === 'json' ? `${JSON.stringify({ items: results }, undefined, 2)}\n` : renderResults(results),
  );
  return results.some(({ status }) => status === 'failed') ? 1 : 0;
}
