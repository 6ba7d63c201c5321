import { Failure } from '../../resources/failure.ts';
import type { Builtin, ScriptName } from '../../resources/shapes/builtin.ts';
import { shutdownScript } from '../container/shutdown.ts';
import { checkScript } from '../dns/check.ts';
import { serveScript } from '../dns/dnsmasq.ts';
import { dockerScript } from '../dns/docker.ts';
import { gateScript } from '../dns/gate.ts';
import { renderResolvConf } from '../dns/resolv-conf.ts';
import type { Family } from '../family.ts';
import { filterScript } from '../network/nftables.ts';
import { probeScript } from '../network/probe.ts';
import { overlayScript } from '../network/wireguard.ts';
import { trustScript } from '../trust/store.ts';

const everywhere: Record<Exclude<ScriptName, 'trust'>, string> = {
  'resolver/serve': serveScript,
  'resolver/check': checkScript,
  'resolver/docker': dockerScript,
  'resolver/gate': gateScript,
  'overlay/overlay': overlayScript,
  'filter/filter': filterScript,
  probe: probeScript,
  shutdown: shutdownScript,
};

/** The text that this host ships under a name, for a machine of this family. */
export function builtinText(content: Builtin, family: Family | undefined): string {
  if (content.builtin === 'resolv.conf') return renderResolvConf(content, family);
  if (content.builtin === 'trust') {
    if (family) return trustScript(family.trustStore);
    throw new Failure('this host does not know where its OS keeps root certificates', 'Add the certificate by hand.');
  }
  if (Object.hasOwn(everywhere, content.builtin)) return everywhere[content.builtin];
  throw new Failure(
    `this host ships nothing called ${JSON.stringify(content.builtin)}`,
    'Run the same release of Meshwright on this node as on the control plane.',
  );
}
