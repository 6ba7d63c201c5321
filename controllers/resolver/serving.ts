import { understands } from '../../resources/capability.ts';
import { frozenDnsmasqConf } from '../../resources/compat/first-release.ts';
import { digestOfBytes } from '../../resources/digest.ts';
import { nodeName } from '../../resources/names.ts';
import { CHECK_LABEL, linkNames, resolverPaths } from '../../resources/network-layout.ts';
import { bootPlace, scriptFile, scriptPath, TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { settingsOf } from '../../resources/records/node.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import { deleteLink } from '../../resources/shell/links.ts';
import { renderDnsmasq } from './dnsmasq.ts';
import type { Inputs } from './inputs.ts';

export const SERVE = scriptPath('resolver/serve');
const RESOLVER = shapeId.service(serviceNames.resolver);

/** What the shapes that use a node's resolver are made from. */
export interface RunningResolver {
  view: View;
  facts: MachineFacts;
  address: string;
  /** Met once dnsmasq has answered at that address. */
  answers: Need;
  mesh: string;
}

/** dnsmasq itself. Of its shapes, `answering` is ready once it has answered. */
export function servingShapes(
  view: View,
  { name, address, facts }: { name: string; address: string; facts: MachineFacts },
  dns: Inputs,
  names: Content,
  packages: Need[],
): { dnsmasq: Shape[]; service: Shape; answering: Shape } {
  const { linkName, former } = dns;
  const { suffix } = settingsOf(view);
  const checkName = `${CHECK_LABEL}.${nodeName(name, suffix)}`;
  const trial = { group: 'resolver' };
  const changes = { trial, restarts: [RESOLVER] };
  const validate = ['dnsmasq', '--test', '-C', '{}'];
  const settings = wholeFile(
    resolverPaths.settings,
    `ADDRESS=${address}\nSUFFIX=${suffix}\nNAME=${checkName}\n`,
    changes,
  );
  const serve = scriptFile(view, facts, 'resolver/serve', { trial, needs: [{ id: settings.id }] });
  // Removed after the service, when nothing listens on the link any more. A failed trial may have taken the script away.
  const link: Shape = {
    id: shapeId.action('resolver-link'),
    type: 'action',
    command: ['true'],
    when: { once: true },
    undo: deleteLink(linkNames.resolver),
    needs: packages,
  };
  // An upgrade restarts no resolver: one that runs with the first release's settings gets today's at its next start.
  const released = frozenDnsmasqConf(address, suffix, dns.allUpstreams, dns.search);
  const config = understands(facts) ? renderDnsmasq({ ...dns, address, suffix }) : released;
  const files = [
    settings,
    serve,
    wholeFile(resolverPaths.names, names, { ...changes, validate, needs: packages }),
    wholeFile(resolverPaths.config, config, {
      equivalentTo: understands(facts) ? digestOfBytes(released) : undefined,
      ...changes,
      validate,
      needs: [{ id: shapeId.file(resolverPaths.names) }],
    }),
  ];
  const service: Shape = {
    id: RESOLVER,
    type: 'service',
    name: serviceNames.resolver,
    run: { description: "The mesh's resolver", command: [SERVE, 'serve'], ...bootPlace(serviceNames.resolver) },
    // Asked at the address that containers use. The host restarts a resolver that stops answering.
    health: understands(facts) ? { dns: { server: address, name: checkName } } : undefined,
    needs: [...files, link].map(({ id }) => ({ id })),
    trial: {
      ...trial,
      timeout: TRIAL_TIMEOUT,
      probe: [SERVE, 'answers', ...(linkName ? [linkName, ...former.slice(0, 1)] : [])],
    },
  };
  const answering: Shape = {
    id: shapeId.action('resolver-answers'),
    type: 'action',
    command: [SERVE, 'answers'],
    when: { once: true },
    needs: [{ id: RESOLVER }, needExactly(settings)],
  };
  return { dnsmasq: [...files, link, service, answering], service, answering };
}
