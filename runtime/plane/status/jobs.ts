import type { Condition } from '../../../resources/sdk/conditions.ts';
import { installs } from '../../../resources/records/install.ts';
import { splitInstanceKey } from '../../../resources/records/instance.ts';
import { reports } from '../../../resources/records/link.ts';
import type { Records } from './records.ts';
import { timestamp } from '../../platform/words.ts';
import type { Trouble } from '../../protocol/api/status.ts';

/** A job is ready whatever its last run did, so without these a nightly backup would fail in silence. */
export function failedJobs(records: Records, key: string): Condition[] {
  const { assignment, node } = splitInstanceKey(key);
  return Object.entries(records.value(installs, key)?.jobs ?? {}).flatMap(([name, { action }]): Condition[] => {
    const { lastRun, logs } = records.value(reports, node)?.shapes[action]?.facts ?? {};
    if (!lastRun || lastRun.exitCode === 0) return [];
    const { exitCode, finishedAt } = lastRun;
    const message = `the job ${name} on ${node} ended with exit code ${exitCode} at ${timestamp(finishedAt)}`;
    const fix = `Mend it, and try it with \`mesh run ${assignment}/${name} --node ${node}\`.`;
    return [{ type: 'JobsSucceed', status: 'False', reason: 'JobFailed', message, fix, detail: logs }];
  });
}

export function isFailedJob({ chain: [first] }: Trouble): boolean {
  return first?.condition.reason === 'JobFailed';
}
