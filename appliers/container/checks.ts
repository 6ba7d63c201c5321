import type { ContainerShape, Health } from '../../resources/shapes/container.ts';
import type { Image } from './image.ts';
import type { Container } from './inspect.ts';
import type { Life } from './life.ts';

/** How long a container with data may take to start, unless its module says: it may be converting that data. */
const DATA_START_PERIOD = 15 * 60_000;
/** One with data gets longer: an app may stop answering while it installs or upgrades itself. */
const RESTART = { first: 10_000, firstOnData: 60_000, longest: 300_000, forgottenAfter: 600_000 };

/** The module's check, or the image's. A routed port must accept connections with either. */
export function checkOf(
  shape: ContainerShape,
  image: Image | undefined,
  firstStartOnData: boolean,
): Health | undefined {
  const { health: own, imageHealth } = shape;
  const routed = own && 'tcp' in own ? [own.tcp, ...(own.listens ?? [])] : undefined;
  const health = imageHealth && image?.health ? { ...image.health, listens: routed } : own;
  const { interval, startPeriod } = { ...own, ...imageHealth };
  const waitsLonger = firstStartOnData && interval === undefined && startPeriod === undefined;
  return (
    health && {
      ...health,
      ...imageHealth,
      ...(waitsLonger && { startPeriod: Math.max(health.startPeriod ?? 0, DATA_START_PERIOD) }),
    }
  );
}

/**
 * Milliseconds until a container that has been healthy and is not is restarted, if it is to be. One with data is left to
 * finish starting.
 */
export function untilRestart(container: Container, life: Life, hasData: boolean): number | undefined {
  const uptime = Date.now() - container.startedAt;
  if (hasData && life.healthyRun !== container.startedAt && uptime < DATA_START_PERIOD) return undefined;
  if (life.unhealthySince === undefined && uptime > RESTART.forgottenAfter && life.healthyRun === container.startedAt)
    life.forcedRestarts = 0;
  life.unhealthySince ??= performance.now();
  const pause = Math.min((hasData ? RESTART.firstOnData : RESTART.first) * 2 ** life.forcedRestarts, RESTART.longest);
  return Math.max(life.unhealthySince + pause - performance.now(), 0);
}
