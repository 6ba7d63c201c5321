import { Writable } from 'node:stream';
import { unansweredSince } from '../../../resources/presence.ts';
import { profiles } from '../../../resources/records/link.ts';
import type { Where } from '../command.ts';
import { callControl, callNode } from '../../protocol/rpc/control.ts';
import { openState } from '../../plane/state/open.ts';
import { locate } from '../../plane/store/locate.ts';
import type { Examination } from '../../plane/doctor/examination.ts';
import { examine } from '../../plane/doctor/examine.ts';
import { renderResults } from './report.ts';

const ANSWER_WITHIN = 10_000;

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
  const opened = openState(state);
  const asked = new Map<string, Promise<boolean>>();
  const ask = async (name: string): Promise<boolean> => {
    const presence = opened.get(profiles, name)?.value;
    if (!presence || unansweredSince(presence) !== undefined) return false;
    const signal = AbortSignal.timeout(ANSWER_WITHIN);
    // An older host knows no ping, and saying so is an answer too.
    return callNode(state, name, 'ping', {}, { signal }).then(
      () => true,
      () => !signal.aborted,
    );
  };
  const answers: Examination['answers'] = (name) => asked.get(name) ?? asked.set(name, ask(name)).get(name)!;
  const results = await examine({ state: opened, run, answers }, node?.replace(/^nodes?\//i, ''));
  process.stdout.write(
    options.output === 'json' ? `${JSON.stringify({ items: results }, undefined, 2)}\n` : renderResults(results),
  );
  return results.some(({ status }) => status === 'failed') ? 1 : 0;
}
