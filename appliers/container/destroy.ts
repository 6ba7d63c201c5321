import { SINGLETON } from '../../resources/shapes/container.ts';
import { complaint, Setback } from '../setback.ts';
import { noteAnonymous, takeOverAnonymous } from './data/anonymous.ts';
import type { Fleet } from './fleet.ts';
import { ABSENT, type Container, listContainers } from './inspect.ts';
import { label } from './runtime.ts';

/** Gives it its grace period first, which `rm --force` does not on Docker. `stopped` is called in between. */
export async function destroy(fleet: Fleet, container: Container, stopped?: () => Promise<void>): Promise<void> {
  // Those that share its network would be left without one, and Podman would not let it go.
  const shared = container.labels[SINGLETON] ? [`label=${label.networkOf}=${container.id}`] : undefined;
  for (const sharer of shared ? await listContainers(fleet.runtime, shared) : []) await destroy(fleet, sharer);
  await noteAnonymous(container);
  fleet.forget(container.name);
  if (container.status === 'paused') await fleet.run(['unpause', container.id]);
  if (!container.stopped) await fleet.run(['stop', container.id], { timeout: 0 });
  await stopped?.();
  const ran = await fleet.run(['rm', '--force', container.id]);
  if (ran.code === 0 || ABSENT.test(ran.stderr)) return takeOverAnonymous(fleet, container.labels[label.role]);
  if (/already in progress/.test(ran.stderr)) throw passing(container.name);
  const message = `cannot remove ${container.name}: ${complaint(ran)}`;
  throw new Setback({ state: 'failed', reason: 'RemoveFailed', message });
}

export function passing(name: string): Setback {
  return new Setback({ state: 'applying', reason: 'Stopping', message: `${name} is being stopped`, checkIn: 50 });
}
