// A node's peers are two lists that many nodes share, so nothing is rendered or stored for each pair of nodes.
import { isIP } from 'node:net';
import { settingsOf } from '../../resources/records/node.ts';
import type { Content } from '../../resources/shapes/text.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { type Member, membership, usableHub } from './members.ts';

/** Seconds. Below the 30 after which many routers forget a UDP mapping. */
const KEEPALIVE = 25;
const HEAD = '# Written by Meshwright. The node leaves itself out, and its site overrides an endpoint.\n';

/** For a node with an endpoint: every member. Those behind NAT call in. */
export function peersOfReachable(view: View, _argument: string, tools: Tools): Content {
  const { overlayPort } = settingsOf(view);
  const { members } = view.derive(membership);
  return tools.content(HEAD + members.map((member) => renderPeer(member, member.endpoint, overlayPort)).join(''));
}

/** For a node behind NAT: the members that it can dial. All the rest of the network is behind the hub. */
export function peersOfHidden(view: View, _argument: string, tools: Tools): Content {
  const { overlayPort, network } = settingsOf(view);
  const hub = view.derive(usableHub);
  const peers = view
    .derive(membership)
    .members.filter(({ endpoint }) => endpoint)
    .map((member) => {
      const peer = renderPeer(member, member.endpoint, overlayPort, member.name === hub ? network : undefined);
      return `${peer}PersistentKeepalive = ${KEEPALIVE}\n`;
    });
  return tools.content(HEAD + peers.join(''));
}

export function peersOfSite(view: View, site: string, tools: Tools): Content {
  const { overlayPort } = settingsOf(view);
  const neighbours = view.derive(membership).members.filter((member) => member.site?.name === site);
  return tools.content(
    HEAD + neighbours.map((member) => renderPeer(member, member.site?.address, overlayPort)).join(''),
  );
}

function renderPeer({ name, key, address }: Member, host: string | undefined, port: number, allowed = `${address}/32`) {
  const endpoint = host ? `Endpoint = ${isIP(host) === 6 ? `[${host}]` : host}:${port}\n` : '';
  return `\n# ${name}\n[Peer]\nPublicKey = ${key}\nAllowedIPs = ${allowed}\n${endpoint}`;
}
