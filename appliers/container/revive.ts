import type { Result } from '../applier.ts';
import { untilRestart } from './checks.ts';
import { create, startFailure } from './create.ts';
import type { Fleet } from './fleet.ts';
import { isStopped } from './frozen.ts';
import { type ContainerItem, hasData } from './identity.ts';
import type { Container } from './inspect.ts';
import type { Life } from './life.ts';

/** It will not run unless we start it. Podman restarts one that has just died by itself. */
export function isIdle(container: Container, life: Life): boolean {
  if (container.status === 'paused') return true;
  if (container.status !== 'down' || performance.now() < life.restingUntil) return false;
  return container.stopped || Math.abs(Date.now() - container.finishedAt) > 2000;
}

export async function revive(fleet: Fleet, item: ContainerItem, container: Container): Promise<Container | undefined> {
  await item.changing();
  const verb = container.status === 'paused' ? 'unpause' : container.status === 'down' ? 'start' : 'restart';
  const ran = await fleet.run([verb, container.id], { timeout: 300_000 + (item.shape.stopGracePeriod ?? 0) });
  const now = await fleet.inspect(container.name);
  if (!now) return create(fleet, item);
  if (ran.code === 0 || now.status !== 'down') return now;
  // An old netavark cannot start anything on a network that was made `strict`.
  if ((/network/i.test(ran.stderr) && /not found|no such/i.test(ran.stderr)) || /netavark.*isolate/i.test(ran.stderr)) {
    fleet.networks.forget();
    return create(fleet, item, now);
  }
  throw startFailure(container.name, ran);
}

/** Docker backs off by itself. Podman would restart a broken container as fast as the machine can. */
export async function rest(fleet: Fleet, container: Container, life: Life): Promise<{ checkIn?: number }> {
  if (fleet.runtime.name === 'docker' || life.crashes < 3 || life.crashes === life.restedAt) return {};
  const checkIn = Math.min(1000 * 2 ** life.rests++, 60_000);
  await fleet.run(['stop', container.id]);
  const stopped = await fleet.inspect(container.name);
  if (stopped) life.observe(stopped);
  life.restedAt = life.crashes;
  life.restingUntil = performance.now() + checkIn;
  return { checkIn };
}

/** Restarts one that has been healthy and stays unhealthy. Gives what to add to its result. */
export async function restartUnhealthy(
  fleet: Fleet,
  item: ContainerItem,
  container: Container,
  life: Life,
): Promise<Partial<Result>> {
  const { shape, memory } = item;
  if (shape.restartUnhealthy === false || memory?.ready?.digest !== shape.digest) return {};
  const wait = untilRestart(container, life, hasData(shape, container));
  const fix = 'Read its log. It is restarted if it stays so.';
  if (wait !== 0) return wait === undefined ? {} : { fix, checkIn: wait };
  if (!(life.frozen ? isStopped(life.pid) : await life.monitor?.checks.failsNow())) return { fix, checkIn: 5000 };
  await revive(fleet, item, container);
  Object.assign(life, {
    endedAt: Date.now(),
    lastExit: 'was restarted for being unhealthy',
    unhealthySince: undefined,
  });
  life.forcedRestarts++;
  return { fix, checkIn: 1 };
}
