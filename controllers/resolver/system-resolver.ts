import { understands } from '../../resources/capability.ts';
import { checkIds } from '../../resources/checks.ts';
import { frozenResolvConf } from '../../resources/compat/first-release.ts';
import { TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { ResolvConf } from '../../resources/shapes/builtin.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { Inputs } from './inputs.ts';
import { type RunningResolver, SERVE } from './serving.ts';

/** Points the machine's own look-ups at the resolver. */
export function systemResolverShapes({ facts, answers }: RunningResolver, dns: Inputs): Shape[] {
  const trial = { group: 'resolving', timeout: TRIAL_TIMEOUT, probe: [SERVE, 'resolves'] };
  const restarts = [checkIds.standing];
  if (!dns.resolved) {
    const wanted: ResolvConf = { builtin: 'resolv.conf', fallbacks: dns.former, search: dns.search };
    const content = understands(facts) ? wanted : frozenResolvConf(wanted, facts);
    return [wholeFile('/etc/resolv.conf', content, { needs: [answers], trial, restarts })];
  }
  const name = `${serviceNames.resolver}-route`;
  const run = {
    description: "Routes the mesh's names from systemd-resolved to the mesh's resolver",
    command: [SERVE, 'route'],
    stop: [SERVE, 'unroute'],
    oneshot: true as const,
    // A new address or suffix makes a new unit, which is started afresh.
    env: { MESH_SETTINGS: answers.digest ?? '' },
    after: [serviceNames.resolver, 'systemd-resolved'],
  };
  return [{ id: shapeId.service(name), type: 'service', name, run, needs: [answers], trial, restarts }];
}
