import { checkIds } from '../../resources/checks.ts';
import { resolverPaths } from '../../resources/network-layout.ts';
import { scriptFile, scriptPath, wholeFile } from '../../resources/node-scripts.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { RunningResolver } from './serving.ts';

const DOCKER = scriptPath('resolver/docker');
const restarts = [checkIds.standing];

/** Gives the runtime the resolver, once for the whole machine and in its own file. */
export function runtimeShapes({ view, facts, address, answers, mesh }: RunningResolver): Shape[] {
  if (!facts.runtime) return [];
  if (facts.runtime.name === 'podman') {
    // Otherwise a container's hosts file starts as a copy of the machine's, and keeps those addresses for good.
    // Older ones fail on an image that has no such file.
    const [major = 0, minor = 0] = facts.runtime.version.split('.').map((part) => parseInt(part));
    const base = major > 5 || (major === 5 && minor >= 4) ? 'image' : 'none';
    const text = `# Written by Meshwright.\n[containers]\ndns_servers = ["${address}"]\nbase_hosts_file = "${base}"\n`;
    return [wholeFile(resolverPaths.podman, text, { needs: [answers], restarts })];
  }
  const env = { MESH_ID: mesh, ADDRESS: address };
  const reloadId = shapeId.action('resolver-tell-docker');
  const script = scriptFile(view, facts, 'resolver/docker');
  // The keys need it, so that it is undone after they have gone.
  const revert: Shape = {
    id: shapeId.action('resolver-untell-docker'),
    type: 'action',
    command: ['true'],
    env,
    when: { once: true },
    undo: [DOCKER, 'untell'],
    needs: [{ id: script.id }],
  };
  const keys: Shape = {
    id: shapeId.part(resolverPaths.docker, 'resolver'),
    type: 'file',
    form: 'json',
    path: resolverPaths.docker,
    // With live-restore, a swarm member's daemon does not start.
    keys: { dns: [address], ...(facts.runtime.swarm ? {} : { 'live-restore': true }) },
    validate: [DOCKER, 'validate', '{}'],
    needs: [answers, { id: revert.id }],
    restarts: [reloadId],
  };
  const reload: Shape = {
    id: reloadId,
    type: 'action',
    command: [DOCKER, 'tell'],
    env,
    when: { once: true },
    timeout: 180_000,
    needs: [needExactly(keys)],
    restarts,
  };
  return [script, revert, keys, reload];
}

/**
 * A reinstalled machine is sent all that its node had at once, before any controller knows that it is new. Containers
 * come after this, which ends when the runtime has the resolver, or after five minutes.
 */
export function gateShapes({ view, facts, address }: RunningResolver): Shape[] {
  const script = scriptFile(view, facts, 'resolver/gate');
  const gate: Shape = {
    id: checkIds.dnsGate,
    type: 'action',
    command: [script.path, address],
    when: { once: true, key: 'machine' },
    timeout: 600_000,
    needs: [{ id: script.id }],
  };
  return [script, gate];
}

/** `forgotten` succeeds once a new container no longer gets a resolver that was removed. */
export function removalCheck(removed: Omit<RunningResolver, 'answers'>): { script: Shape; forgotten: Shape } {
  const { view, facts, address, mesh } = removed;
  const script = scriptFile(view, facts, 'resolver/docker');
  const forgotten: Shape = {
    id: shapeId.action('resolver-forgotten'),
    type: 'action',
    command: [DOCKER, 'forgotten'],
    env: { MESH_ID: mesh, ADDRESS: address },
    when: { once: true },
    needs: [{ id: script.id }],
  };
  return { script, forgotten };
}
