import { podmanServices } from '../../resources/packages.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { nodes } from '../../resources/records/node.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ServiceShape, Shape } from '../../resources/shapes/shape.ts';
import { shutdownShapes } from '../../resources/shutdown.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** What takes a node's containers through a reboot. */
export function bootShapes(view: View, node: string): Shape[] {
  const facts = view.get(nodes, node)?.facts;
  const leavesThemRunning = facts?.runtime?.name === 'podman' || facts?.runtime?.liveRestore;
  return [...startShapes(facts), ...(leavesThemRunning ? shutdownShapes(view, facts) : [])];
}

/** Docker's daemon starts them itself; Podman has none. */
function startShapes(facts: MachineFacts | undefined): ServiceShape[] {
  if (facts?.runtime?.name !== 'podman' || !facts.shapes.includes('service')) return [];
  // Only enabled, because restarting this unit stops containers.
  if (facts.serviceManager === 'systemd') return [service('podman-restart', { state: 'enabled' })];
  const starter = service('mesh-containers', {
    state: 'enabled',
    run: {
      description: "Starts the mesh's containers",
      oneshot: true,
      command: ['podman', 'start', '--all', '--filter=restart-policy=always', '--filter=label=mesh.mesh'],
      after: ['cgroups', serviceNames.filter, serviceNames.overlay, serviceNames.resolver],
      before: [serviceNames.proxy],
    },
  });
  return [...podmanServices(facts).map((name) => service(name, { keep: true })), starter];
}

function service(name: string, rest: Partial<ServiceShape>): ServiceShape {
  return { id: shapeId.service(name), type: 'service', name, ...rest };
}
