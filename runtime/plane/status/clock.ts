import { X509Certificate } from 'node:crypto';
import { type Condition, notReady } from '../../../resources/sdk/conditions.ts';
import { certificates } from '../../../resources/records/authority.ts';
import { profiles } from '../../../resources/records/link.ts';
import type { Records } from './records.ts';
import { span } from '../../platform/words.ts';
import type { Cause } from './machine.ts';

/** A wrong clock is a warning, until it is so wrong that the node refuses the mesh's certificates. */
export function clockWarnings(records: Records, node: string): Condition[] {
  const found = skewOf(records, node);
  return found && !found.refuses ? [{ ...found.cause, type: 'ClockRight' }] : [];
}

export function wrongClock(records: Records, node: string): Cause | undefined {
  const found = skewOf(records, node);
  return found?.refuses ? { cause: found.cause, gravity: 'fault', node } : undefined;
}

function skewOf(records: Records, node: string): { cause: Condition; refuses: boolean } | undefined {
  const { connected, clockAhead: ahead } = records.value(profiles, node) ?? {};
  if (!connected || ahead === undefined) return undefined;
  const refuses = !areCertificatesValid(records, ahead);
  // A ping takes a moment, which must not turn 40 days into 39.
  const by = `${span(Math.abs(ahead) + 30_000)} ${ahead > 0 ? 'ahead of' : 'behind'}`;
  const so = refuses ? `, so it refuses the certificates of the mesh's names` : '';
  const fix = `Compare \`date -u\` on ${node} and on the control plane's machine, and turn on NTP where it is wrong.`;
  return { cause: notReady('ClockSkew', `the clock of ${node} is ${by} the control plane's${so}`, { fix }), refuses };
}

function areCertificatesValid(records: Records, ahead: number): boolean {
  const [from, until] = records.shared(certificateValidity, '');
  return records.isNowBetween(from - ahead, until - ahead);
}

/** All last equally long, so the one that expires last also begins last. */
function certificateValidity(records: Records): [from: number, until: number] {
  const all = records.list(certificates).flatMap(({ value }) => value?.internal ?? []);
  const [first, last] = [all.sort((a, b) => a.expires - b.expires)[0], all.at(-1)];
  return first && last ? [Date.parse(new X509Certificate(last.pem).validFrom), first.expires] : [-Infinity, Infinity];
}
