import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { Verdict } from './inventory.ts';
import type { HostDeps } from './host-deps.ts';

const TIMEOUT = 30_000;
const PAUSE = 500;
/** The last look is the one that is reported, so its probe gets time to name the cause. */
const LAST_PROBE = 10_000;

/** How a group's shapes stand: all in place, some waiting, or this one failed. */
export type Standing = 'applied' | 'unfinished' | (ShapeReport & { id: string });
type Cause = Omit<Verdict, 'fingerprint' | 'failures'>;

/** Looks until the deadline for proof that a change is harmless. One that is `unfinished` has done no harm so far. */
export async function judge(
  world: HostDeps,
  members: Declared[],
  standing: () => Standing,
  wanted: () => boolean,
): Promise<'confirmed' | 'unfinished' | Cause> {
  const trials = members.map(({ trial }) => trial!);
  const timeouts = trials.flatMap(({ timeout }) => timeout ?? []);
  const deadline = world.clock.now() + (timeouts.length > 0 ? Math.max(...timeouts) : TIMEOUT);
  const probe = trials.find((trial) => trial.probe)?.probe;

  async function look(): Promise<'confirmed' | 'unfinished' | Cause> {
    const found = standing();
    if (typeof found === 'object') {
      return {
        reason: 'NotApplied',
        message: `${found.id}: ${found.message ?? found.state}`,
        fix: found.fix,
        logs: found.facts?.logs,
      };
    }
    const silence = await world.ping();
    if (silence !== undefined) {
      return {
        reason: 'LinkAway',
        message: `the control plane could not be reached to confirm the change: ${silence}`,
      };
    }
    if (found === 'unfinished') return found;
    const fault = probe && (await world.probe(probe, Math.max(LAST_PROBE, deadline - world.clock.now())));
    return fault === undefined
      ? 'confirmed'
      : { reason: 'ProbeFailed', message: `the change failed its probe: ${fault}` };
  }

  for (;;) {
    const outcome = await look();
    if (typeof outcome === 'string' || world.clock.now() >= deadline) return outcome;
    await new Promise<void>((resolve) => world.clock.after(PAUSE, resolve));
    if (!wanted()) return outcome;
  }
}
