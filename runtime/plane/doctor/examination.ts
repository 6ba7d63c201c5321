import { type Finding, parseFindings } from '../../../resources/checks.ts';
import type { State } from '../state/state.ts';

export type { CheckResult as Result } from '../../protocol/api/routes/health.ts';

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
