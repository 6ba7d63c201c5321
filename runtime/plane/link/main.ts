import { disconnected } from '../../../resources/presence.ts';
import type { Running } from '../../protocol/supervision.ts';
import { serveControl } from '../../protocol/rpc/control.ts';
import type { Log } from '../../platform/log/entry.ts';
import { runControllers } from '../reconcile/main.ts';
import { parseAddress } from '../../protocol/link/address.ts';
import { collect } from './collector.ts';
import { type Link, openLink } from './context.ts';
import { Departures } from './departures.ts';
import { operatorMethods } from './operator.ts';
import { serveLink } from './server.ts';

const COLLECT_EVERY = 60 * 60_000;

export interface LinkOptions {
  state: string;
  bind: string;
  /** Where hosts dial when the Mesh does not say. */
  listen: string;
}

export async function runLink({ state, bind, listen }: LinkOptions, log: Log): Promise<Running> {
  const link = openLink(state, listen, log);
  const { tables, mirrors, sessions } = link;
  disconnectAll(link);
  // A full disk must not keep hosts out: the tables go on trying.
  await Promise.allSettled(Object.values(tables).map((table) => table.announce()));
  const stages = await runControllers(['declarations'], { state, listen, opened: link.state }, log);

  const departures = new Departures(link);
  mirrors.declarations.onChange((node) => sessions.get(node)?.sync());
  mirrors.settings.onChange(() => sessions.forEach((session) => session.sync()));
  mirrors.resources.onChange((node) => departures.check(node));
  mirrors.nodes.onChange((node) => departures.check(node));
  for (const table of [tables.credentials, tables.profiles])
    table.entries().forEach(([node]) => departures.check(node));
  for (const [, { kind, subject }] of tables.requests.entries()) if (kind === 'leave') departures.check(subject);

  const close = await serveLink(link, parseAddress(bind, '--listen'), (node) => departures.check(node));
  const control = await serveControl(state, 'link', operatorMethods(link, departures));
  const collecting = setInterval(() => void tidy(link), COLLECT_EVERY);
  return {
    stats: () => ({
      error: Object.values(tables).find((table) => table.error)?.error,
      stages: stages.stats(),
      link: {
        ...link.counts,
        connected: sessions.size,
        unsaved: Object.values(tables).reduce((sum, table) => sum + table.unsaved, 0),
      },
    }),
    async stop() {
      clearInterval(collecting);
      close();
      await Promise.allSettled([control.close(), ...Object.values(tables).map((table) => table.saved())]);
      await stages.stop();
      Object.values(mirrors).forEach((mirror) => mirror.stop());
    },
  };
}

async function tidy({ folder, tables, log }: Link): Promise<void> {
  try {
    const collected = await collect(folder, tables.requests);
    if (!collected) log.warn('nothing is collected while a record cannot be read');
    else if (collected.files + collected.requests > 0) log.info('collected what nothing refers to', { ...collected });
  } catch (error) {
    log.warn('collecting failed', { error });
  }
}

/** No connection outlives the process that held it. */
function disconnectAll({ tables: { profiles } }: Link): void {
  for (const [node, presence] of profiles.entries()) {
    if (presence.connected) profiles.set(node, disconnected(presence, Date.now()));
  }
}
