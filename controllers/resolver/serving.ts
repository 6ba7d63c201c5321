import { nodeName } from '../../resources/names.ts';
import { bootPlace, linkNames, scriptPath, TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { CHECK_LABEL, checkScript } from '../../appliers/dns/check.ts';
import { type Listening, NAMES_PATH, renderDnsmasq } from './dnsmasq.ts';
import { dockerScript } from '../../appliers/dns/docker.ts';
import { resolverHealth } from './health.ts';
import { CONFIG_PATH, serveScript, SETTINGS_PATH } from '../../appliers/dns/dnsmasq.ts';
import type { Inputs } from './inputs.ts';

export const SERVE = scriptPath('resolver/serve');
const RESOLVER = shapeId.service(serviceNames.resolver);

export interface Scripts {
  serve: Content;
  check: Content;
  docker: Content;
}

export function scripts(_view: View, _argument: string, tools: Tools): Scripts {
  return { serve: tools.content(serveScript), check: tools.content(checkScript), docker: tools.content(dockerScript) };
}

/** dnsmasq itself. Of all that is `serving`, `answering` is ready once it has answered. */
export function servingShapes(
  node: string,
  listening: Listening & Inputs,
  names: Content,
  script: Content,
  packages: Need[],
  facts: MachineFacts,
): { serving: Shape[]; service: Shape; answering: Shape } {
  const { address, suffix, linkName, former } = listening;
  const checkName = `${CHECK_LABEL}.${nodeName(node, suffix)}`;
  const trial = { group: 'resolver' };
  const changes = { trial, restarts: [RESOLVER] };
  const validate = ['dnsmasq', '--test', '-C', '{}'];
  const settings = wholeFile(SETTINGS_PATH, `ADDRESS=${address}\nSUFFIX=${suffix}\nNAME=${checkName}\n`, changes);
  const serve = wholeFile(SERVE, script, { ...changes, mode: '0755', needs: [{ id: settings.id }] });
  // Removed after the service, when nothing listens on the link any more.
  const link: Shape = {
    id: shapeId.action('resolver-link'),
    type: 'action',
    command: ['true'],
    when: { once: true },
    undo: ['sh', '-c', `[ ! -e /sys/class/net/$0 ] || PATH=$PATH:/usr/sbin:/sbin ip link del $0`, linkNames.resolver],
    needs: packages,
  };
  const files = [
    settings,
    serve,
    wholeFile(NAMES_PATH, names, { ...changes, validate, needs: packages }),
    wholeFile(CONFIG_PATH, renderDnsmasq(listening), {
      ...changes,
      validate,
      needs: [{ id: shapeId.file(NAMES_PATH) }],
    }),
  ];
  const service: Shape = {
    id: RESOLVER,
    type: 'service',
    name: serviceNames.resolver,
    run: { description: "The mesh's resolver", command: [SERVE, 'serve'], ...bootPlace(serviceNames.resolver) },
    health: resolverHealth(facts, address, checkName),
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
  return { serving: [...files, link, service, answering], service, answering };
}
