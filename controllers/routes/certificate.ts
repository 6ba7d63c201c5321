import { certify, DAY } from '../../resources/certificates.ts';
import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { digestOf } from '../../resources/digest.ts';
import { nodeName } from '../../resources/names.ts';
import { authorities, type Certificates, certificates } from '../../resources/records/authority.ts';
import { nodes } from '../../resources/records/node.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { type Source, type Stage } from '../../resources/sdk/stage.ts';
import { RELAY_NAME } from './caddy/handlers.ts';
import { LIFE } from './authority.ts';

/** Also the time that a node may be away. */
const RENEW_BEFORE = 365 * DAY;

/** The nodes where `mesh-proxy` is held. */
export const proxyNodes: Source = {
  type: seats,
  keys(key, view) {
    const seat = view.get(seats, key);
    return seat?.name === 'mesh-proxy' && seat.holder ? [seat.holder.node] : [];
  },
};

export const certificateStage: Stage<Certificates> = {
  reads: [authorities, nodes, seats],
  writes: certificates,
  sources: [proxyNodes],
  async reconcile(node, { view, previous, now, tools }) {
    if (!holderOf(view, 'mesh-proxy', node)) return 'gone';
    const authority = view.get(authorities, 'mesh');
    const publicKey = view.get(nodes, node)?.facts?.keys.tls;
    if (!authority || !publicKey) {
      const waitsFor = authority ? { type: nodes.name, key: node } : { type: authorities.name, key: 'mesh' };
      return { conditions: [notReady('NoKey', `there is no key to certify for ${node} yet`, { waitsFor })] };
    }
    const basis = digestOf([authority.root, publicKey]).slice(0, 32);
    const issue = async (names: string[], expires: number, pinned = false) => {
      const root = { certificate: authority.root, key: tools.open(authority.key) };
      const pem = await certify(root, publicKey, names, { now, expires, pinned, random: (n) => tools.random(n) });
      return { pem, expires, basis };
    };
    const name = nodeName(node, authority.suffix);
    let { internal, relay } = previous?.value ?? {};
    if (relay?.basis !== basis) relay = await issue([RELAY_NAME], authority.expires, true);
    // One that lasts longer than any should was issued while our clock was ahead, and is not valid yet.
    if (internal?.basis !== basis || now >= internal.expires - RENEW_BEFORE || internal.expires > now + LIFE + DAY) {
      internal = await issue([name, `*.${name}`], now + LIFE);
    }
    return {
      value: { internal, relay },
      conditions: [ready('Issued', `*.${name} is certified until ${dateOf(internal.expires)}`)],
      wakeAt: internal.expires - RENEW_BEFORE,
    };
  },
};

export function dateOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
