import { certify, createRoot, DAY } from '../../resources/certificates.ts';
import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { digestOf } from '../../resources/digest.ts';
import { nodeName } from '../../resources/names.ts';
import { authorities, type Authority, type Certificates, certificates } from '../../resources/records/authority.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { sameKey, type Source, type Stage } from '../../resources/sdk/stage.ts';
import { RELAY_NAME } from './caddy/handlers.ts';

const ROOT_LIFE = 30 * 365 * DAY;
/** Apple's systems accept no more than 825 days, even from a private root. */
const LIFE = 730 * DAY;
/** And so the time that a node may be away. */
const RENEW_BEFORE = 365 * DAY;

export const authorityStage: Stage<Authority> = {
  reads: [settings],
  writes: authorities,
  sources: [sameKey(settings)],
  async reconcile(_key, { view, previous, now, tools }) {
    const suffix = view.get(settings, 'mesh')?.suffix;
    if (!suffix) return {};
    let value = previous?.value;
    if (value?.suffix !== suffix || now >= value.expires - LIFE) {
      const expires = now + ROOT_LIFE;
      const root = await createRoot(tools.mesh, suffix, { now, expires, random: (bytes) => tools.random(bytes) });
      value = { root: root.certificate, suffix, key: tools.seal(root.key), expires };
    }
    return { value, conditions: [ready('Created', `the root certificate vouches for names below ${suffix}`)] };
  },
};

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
