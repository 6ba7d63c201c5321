import { type Checked, diagnose, parseFindings, placeOf } from '../../resources/checks.ts';
import type { Condition } from '../../resources/conditions.ts';
import type { Sighting } from '../../resources/sighting.ts';
import type { ResolutionFacts } from './machine.ts';

export interface Verdict {
  kind: ResolutionFacts['verdict'];
  /** `Resolves`, and `RuntimeTold` once a container has shown it. */
  conditions: Condition[];
}

/** What the standing check last found. */
export function verdictOf(seen: Sighting, checked: Checked): Verdict {
  const ran = seen.state === 'ready' || seen.state === 'failed';
  const findings = ran ? parseFindings(seen.facts?.output ?? '') : [];
  const faults = findings.filter(({ verdict }) => verdict !== 'ok').map((finding) => diagnose(finding, checked));
  if (!ran || (seen.state === 'failed' && faults.length === 0)) return { kind: 'none', conditions: [] };

  const untold = faults.find(({ layer }) => layer === 'runtime');
  const fault = faults.find((other) => other !== untold) ?? untold;
  const places = findings.map(({ subject }) => placeOf(subject)).join(', ') || 'the machine';
  const conditions: Condition[] = [
    fault
      ? { type: 'Resolves', status: fault.layer === 'check' ? 'Unknown' : 'False', ...wordsOf(fault) }
      : { type: 'Resolves', status: 'True', reason: 'Verified', message: `A mesh name resolves on ${places}` },
  ];
  if (untold) conditions.push({ type: 'RuntimeTold', status: 'False', ...wordsOf(untold) });
  else if (findings.some(({ verdict, subject }) => verdict !== 'unknown' && ['bridge', 'podman'].includes(subject))) {
    conditions.push({ type: 'RuntimeTold', status: 'True', reason: 'Told', message: 'A new container gets the resolver' });
  }
  return { kind: !fault ? 'good' : fault.reason === 'RestartOwed' ? 'restartOwed' : 'fault', conditions };
}

function wordsOf({ reason, message, fix }: Pick<Condition, 'reason' | 'message' | 'fix'>) {
  return { reason, message, fix };
}
