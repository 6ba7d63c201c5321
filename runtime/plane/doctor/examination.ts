import { type Finding, parseFindings } from '../../../resources/checks.ts';
import type { State } from '../state/state.ts';

/** One thing that was tried from one node. */
export interface Result {
  node: string;
  check: 'link' | 'names' | 'reach' | 'provision';
  status: 'ok' | 'failed' | 'skipped';
  /** Of a failure: what is at fault. */
  layer?: string;
  /** Of a failed `reach`: the node that was not reached. */
  peer?: string;
  message: string;
  fix?: string;
}

export interface Examination {
  state: Pick<State, 'get' | 'list'>;
  /** Whether a node's host answers now. One that has just lost its power still counts as connected. */
  answers(node: string): Promise<boolean>;
  /** Runs one of a node's declared actions now, and gives what it printed. */
  run(node: string, id: string, args: string[]): Promise<{ stdout: string; stderr: string }>;
}

/** A check that says nothing has failed to run, which must not pass for good news. */
export async function findingsOf(
  examination: Examination,
  node: string,
  id: string,
  args: string[],
): Promise<Finding[]> {
  const { stdout, stderr } = await examination.run(node, id, args);
  const findings = parseFindings(stdout);
  if (findings.length === 0)
    throw new Error(`${id} on ${node} found nothing: ${stderr.trim() || 'it printed nothing'}`);
  return findings;
}
