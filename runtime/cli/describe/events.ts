import { recordLabel } from '../../../resources/records/index.ts';
import { timestamp } from '../../platform/words.ts';
import type { Event } from '../../protocol/api/status.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { reasonOf } from './pages/common.ts';
import { jsonOf } from './text/data.ts';
import { print, toned } from './text/lines.ts';
import { warnOf } from './text/trouble.ts';
import { withWarnings } from './warnings.ts';
import { watch } from './watch.ts';

export interface EventOptions extends Where {
  watch?: boolean;
  warnings?: boolean;
  /** Milliseconds. */
  since?: number;
  limit: number;
  output?: 'json';
}

/** An event is stamped before it is committed, so a stream that is opened again goes back this far. */
const OVERLAP = 60_000;

export async function events(words: string[], options: EventOptions): Promise<void> {
  const api = apiOf(options);
  const { warnings, output } = options;
  const limit = Math.min(options.limit, Number.MAX_SAFE_INTEGER);
  let since = options.since === undefined ? 0 : Date.now() - options.since;
  const input = { subject: words, since, warnings, limit };
  if (!options.watch) {
    const { items } = await withWarnings(api, api.call('GET /v1/events', input));
    if (output === 'json') return void process.stdout.write(jsonOf({ items: items.map(itemOf) }));
    return items.length > 0 ? show(items, output) : print([['There are no such events.']], process.stderr);
  }
  /** When each was, by what it says. */
  const shown = new Map<string, number>();
  const idOf = ({ at, record, reason, message }: Event): string => `${at} ${record} ${reason} ${message}`;
  let first = true;
  const resume = () => (first ? {} : { since, limit: Number.MAX_SAFE_INTEGER });
  for await (const item of watch(api, { ...input, topic: 'events' }, { resume })) {
    if (item.type === 'start' && item.plane) warnOf(item.plane);
    if (item.type !== 'events') continue;
    show(
      item.items.filter((event) => !shown.has(idOf(event))),
      output,
    );
    if (first && item.items.length >= limit) since = item.items[0]!.at + 1;
    first = false;
    since = Math.max(since, (item.items.at(-1)?.at ?? 0) - OVERLAP);
    for (const event of item.items) shown.set(idOf(event), event.at);
    for (const [id, at] of shown) if (at < since) shown.delete(id);
  }
}

function show(list: Event[], output: EventOptions['output']): void {
  if (output === 'json') return list.forEach((event) => process.stdout.write(jsonOf(itemOf(event), true)));
  print(
    list.map((event) => [
      toned('dim', timestamp(event.at)),
      `  ${recordLabel(event.record).padEnd(28)}  `,
      reasonOf(event),
      `: ${event.message}`,
    ]),
  );
}

function itemOf({ at, record, reason, message, warning }: Event): object {
  return { time: new Date(at).toISOString(), type: warning ? 'Warning' : 'Normal', record, reason, message };
}
