// Neither Podman nor a Docker with live-restore stops its containers when the machine goes down. They would get
// SIGTERM together with every other process, and then be killed.
import { understands } from './capability.ts';
import { scriptFile } from './node-scripts.ts';
import { serviceNames } from './paths.ts';
import type { MachineFacts } from './profile.ts';
import type { View } from './sdk/stage.ts';
import { shapeId } from './shapes/id.ts';
import type { Shape } from './shapes/shape.ts';

const NAME = 'mesh-shutdown';
/** Milliseconds for the slowest container. After half an hour systemd cuts the power anyway. */
const LONGEST_STOP = 25 * 60_000;

/** A service that does nothing until the machine goes down. It ends after the host, which would undo its work. */
export function shutdownShapes(view: View, facts: MachineFacts | undefined): Shape[] {
  if (!facts?.runtime || !facts.shapes.includes('service')) return [];
  const program = scriptFile(view, facts, 'shutdown');
  const run = {
    description: 'Stops containers cleanly when the machine goes down',
    oneshot: true as const,
    command: [program.path, 'up', facts.runtime.name],
    stop: [program.path, 'down', facts.runtime.name],
    ...(understands(facts) && { stopTimeout: LONGEST_STOP }),
    after: [
      'docker',
      'containerd',
      'dbus',
      'podman-restart',
      serviceNames.filter,
      serviceNames.overlay,
      serviceNames.resolver,
    ],
    before: [serviceNames.host],
  };
  return [program, { id: shapeId.service(NAME), type: 'service', name: NAME, run, needs: [{ id: program.id }] }];
}
