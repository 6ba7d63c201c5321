import { Writable } from 'node:stream';
import { unansweredSince } from '../../../resources/presence.ts';
import { profiles } from '../../../resources/records/link.ts';
import { callNode } from '../../protocol/rpc/control.ts';
import { openState } from '../state/open.ts';
import type { Examination, Result } from './examination.ts';
import { examine } from './examine.ts';

const ANSWER_WITHIN = 10_000;

/** Examines the nodes of a running mesh, through its link. */
export function examineLive({ state, node }: { state: string; node?: string }): Promise<Result[]> {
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
  return examine({ state: opened, run, answers }, node);
}
