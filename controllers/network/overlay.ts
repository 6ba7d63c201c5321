import { rangeOf } from '../../resources/addresses.ts';
import { understands } from '../../resources/capability.ts';
import { overlayPaths } from '../../resources/network-layout.ts';
import { bootPlace, scriptFile, scriptPath, TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import { type Node, settingsOf } from '../../resources/records/node.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { peersOfHidden, peersOfReachable, peersOfSite } from './peers.ts';

const SCRIPT = scriptPath('overlay/overlay');
const SERVICE = shapeId.service(serviceNames.overlay);
const TEND = shapeId.action('overlay-tend');

export function isOverlayShape({ id }: Shape): boolean {
  return [SERVICE, TEND, ...[SCRIPT, ...Object.values(overlayPaths)].map(shapeId.file)].includes(id);
}

export function overlayShapes(view: View, { address, spec, facts }: Node, isHub: boolean, packages: Need[]): Shape[] {
  const { network, overlayPort } = settingsOf(view);
  const trial = { group: 'overlay' };
  const changes = { trial, reloads: [SERVICE] };
  const text = `ADDRESS=${address}/${rangeOf(network).bits}\nPORT=${overlayPort}\nHUB=${isHub ? 'yes' : 'no'}\n`;
  const settings = wholeFile(overlayPaths.settings, text, changes);
  const script = scriptFile(view, facts, 'overlay/overlay', {
    ...changes,
    needs: [...packages, { id: settings.id }],
  });
  const list = { ...changes, validate: [SCRIPT, 'validate', '{}'], needs: [{ id: script.id }] };
  const files = [
    settings,
    script,
    wholeFile(overlayPaths.peers, view.derive(spec.endpoint ? peersOfReachable : peersOfHidden), list),
    wholeFile(overlayPaths.site, spec.site ? view.derive(peersOfSite, spec.site.name) : '# It is at no site.\n', list),
  ];
  const service: Shape = {
    id: SERVICE,
    type: 'service',
    name: serviceNames.overlay,
    run: {
      description: "The mesh's tunnel",
      oneshot: true,
      command: [SCRIPT, 'sync'],
      reload: [SCRIPT, 'sync'],
      stop: [SCRIPT, 'down'],
      ...bootPlace(serviceNames.overlay),
    },
    // It asks no peer: that another node is away is no reason to restart this one's tunnel.
    health: understands(facts) ? { command: [SCRIPT, 'alive'] } : undefined,
    needs: files.map(({ id }) => ({ id })),
    trial: { ...trial, timeout: TRIAL_TIMEOUT, probe: [SCRIPT, 'probe'] },
  };
  const tend: Shape = {
    id: TEND,
    type: 'action',
    command: [SCRIPT, 'tend'],
    when: { every: 60_000 },
    timeout: 90_000,
    undo: [SCRIPT, 'forget'],
    needs: [{ id: SERVICE }],
  };
  return [...files, service, tend];
}
