import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import type { Backend } from '../../resources/records/backend.ts';
import type { RecordEvent } from '../../resources/sdk/record.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** A container is watched for so long after it has ended. The host itself judges one that ends sooner than `STEADY`. */
const WATCH = 120_000;
const STEADY = 10_000;

/** Makes an event of each end of a container that had come up, and counts those that follow each other closely. */
export function watchExits(
  view: View,
  { node, good, exits: had }: Backend,
  now: number,
): { exits: Backend['exits']; events: Omit<RecordEvent, 'at'>[] } {
  const exits: NonNullable<Backend['exits']> = {};
  const events: Omit<RecordEvent, 'at'>[] = [];
  for (const [name, { shape }] of Object.entries(good?.containers ?? {})) {
    const { lastExit, containerId } = reportOf(view, node, shape.id)?.facts ?? {};
    const known = had?.[name]?.containerId === containerId ? had?.[name] : undefined;
    if (known) exits[name] = known;
    if (!lastExit || known?.at === lastExit.at) continue;
    const gap = lastExit.at - (known?.at ?? 0);
    const count = known && gap >= STEADY && gap < WATCH ? known.count + 1 : 1;
    exits[name] = { ...lastExit, containerId, count, until: now + WATCH };
    if (gap >= STEADY)
      events.push({ reason: 'ContainerEnded', message: `${name} on ${node} ${lastExit.how}`, warning: true });
  }
  return { exits: Object.keys(exits).length > 0 ? exits : undefined, events };
}

/** One that keeps ending is not ready in between. `until` is when it will have stayed up for long enough. */
export function unstable(
  { node, exits = {} }: Backend,
  now: number,
): { condition: Condition; until: number } | undefined {
  const [name, exit] = Object.entries(exits).find(([, { count, until }]) => count >= 3 && now < until) ?? [];
  if (!exit) return undefined;
  const message = `${name} on ${node} runs, but has ended ${exit.count} times in a row: it last ${exit.how}`;
  const fix = 'Read its log. It counts as ready again once it has stayed up for two minutes.';
  return { condition: notReady('CrashLoop', message, { fix }), until: exit.until };
}
