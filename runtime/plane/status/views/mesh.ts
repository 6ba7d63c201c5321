import { authorities } from '../../../../resources/records/authority.ts';
import { settings } from '../../../../resources/records/node.ts';
import { meshSeats, seats } from '../../../../resources/records/seat.ts';
import type { Records } from '../records.ts';
import { expiry } from '../../../platform/words.ts';
import { fields, type Page, section, toned } from './blocks.ts';

export function meshPage(records: Records): Page {
  const { link, suffix, network, upstreams, appsDomain } = records.value(settings, 'mesh') ?? {};
  const authority = records.value(authorities, 'mesh');
  const holders = Object.keys(meshSeats)
    .filter((seat) => meshSeats[seat] === 'mesh')
    .map((seat) => [seat, records.value(seats, seat)?.holder?.instance ?? toned('dim', 'vacant')]);
  const paused = records.store?.paused;
  return {
    facts: {
      Store: records.store?.folder,
      Paused: paused && toned('bad', `${paused.message} ${paused.fix}`),
      Link: link,
      Suffix: suffix,
      Network: network,
      Upstreams: upstreams && (upstreams.join(', ') || 'those that each machine had'),
      'Apps domain': appsDomain,
      'Root certificate': authority && expiry(authority.expires),
    },
    body: section('Seats', fields(Object.fromEntries(holders))),
    next: ['mesh describe'],
  };
}
