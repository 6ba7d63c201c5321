import { type Checked, diagnose, type Diagnosis, ISOLATED, parseFindings, placeOf } from '../../resources/checks.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import type { ShapeStatus } from '../../resources/sdk/shape-status.ts';

/** What the standing check last found: `Ready`, `Resolves`, and `RuntimeTold` once a container has shown it. */
export function verdictOf(seen: ShapeStatus, checked: Checked): Condition[] | undefined {
  const ran = seen.state === 'ready' || seen.state === 'failed';
  const findings = ran ? parseFindings(seen.facts?.output ?? '').filter(({ verdict }) => verdict !== ISOLATED) : [];
  const faults = findings.filter(({ verdict }) => verdict !== 'ok').map((finding) => diagnose(finding, checked));
  if (!ran || (seen.state === 'failed' && faults.length === 0)) return undefined;

  const runtimeFault = faults.find(({ layer }) => layer === 'runtime');
  const fault = faults.find((other) => other !== runtimeFault) ?? runtimeFault;
  const subjects = findings.map(({ subject }) => placeOf(subject)).join(', ') || 'the machine';
  const overall = fault ? conditionOf(fault) : ready('Verified', `A mesh name resolves on ${subjects}`);
  const status = fault?.layer === 'check' ? 'Unknown' : overall.status;
  const conditions: Condition[] = [overall, { ...overall, type: 'Resolves', status }];
  if (runtimeFault) conditions.push({ ...conditionOf(runtimeFault), type: 'RuntimeTold' });
  else if (findings.some(({ verdict, subject }) => verdict !== 'unknown' && ['bridge', 'podman'].includes(subject))) {
    conditions.push({ ...ready('Told', 'A new container gets the resolver'), type: 'RuntimeTold' });
  }
  return conditions;
}

function conditionOf({ reason, message, fix }: Diagnosis): Condition {
  return notReady(reason, message, { fix });
}
