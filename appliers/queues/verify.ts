import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { Verdict } from './inventory.ts';
import type { HostDeps } from './host-deps.ts';

const TIMEOUT = 30_000;
const PAUSE = 500;
/** The last look is the one that is reported, so its probe gets time to name the cause. */
const LAST_PROBE = 10_000;

/** How a group's shapes stand: all in place, some waiting, or this one failed. */
export type Progress = 'applied' | 'unfinished' | (ShapeReport & { id: string });
export type Cause = Omit<Verdict, 'fingerprint' | 'failures'>;

/** Looks until the deadline for proof that a change is harmless. One that is `unfinished` has done no harm so far. */
export async function verify(
  host: HostDeps,
  members: Declared[],
  progress: () => Progress,
  wanted: () => boolean,
): Promise<'passed' | 'unfinished' | Cause> {
  const trials = members.map(({ trial }) => trial!);
  const timeouts = trials.flatMap(({ timeout }) => timeout ?? []);
  const deadline = host.clock.now() + (timeouts.length > 0 ? Math.max(...timeouts) : TIMEOUT);
  const probe = trials.find((trial) => trial.probe)?.probe;

  async function look(): Promise<'passed' | 'unfinished' | Cause> {
    const found = progress();
    if (typeof found === 'object') {
      return {
        reason: 'NotApplied',
        message: `${found.id}: ${found.message ?? found.state}`,
        fix: found.fix,
        logs: found.facts?.logs,
      };
    }
    const silence = await host.ping();
    if (silence !== undefined) {
      return {
        reason: 'LinkAway',
        message: `the control plane could not be reached to confirm the change: ${silence}`,
      };
    }
    if (found === 'unfinished') return found;
    const fault = probe && (await host.probe(probe, Math.max(LAST_PROBE, deadline - host.clock.now())));
    return fault === undefined ? 'passed' : { reason: 'ProbeFailed', message: `the change failed its probe: ${fault}` };
  }

  for (;;) {
    const outcome = await look();
    if (typeof outcome === 'string' || host.clock.now() >= deadline) return outcome;
    await new Promise<void>((resolve) => host.clock.after(PAUSE, resolve));
    if (!wanted()) return outcome;
  }
}
