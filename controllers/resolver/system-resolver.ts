import { checkIds } from '../../resources/checks.ts';
import { scriptPath, TRIAL_TIMEOUT, wholeFile } from '../../resources/node-scripts.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import { SETTINGS_PATH } from '../../appliers/dns/dnsmasq.ts';
import { SERVE } from './serving.ts';
import type { Inputs } from './inputs.ts';

const DOCKER = scriptPath('resolver/docker');
export const DAEMON_JSON = '/etc/docker/daemon.json';
export const PODMAN_CONF = '/etc/containers/containers.conf.d/mesh.conf';
const restarts = [checkIds.standing];

/** Points the machine's own look-ups at the resolver. */
export function machineShapes(facts: MachineFacts, around: Inputs, answers: Need): Shape[] {
  const trial = { group: 'resolving', timeout: TRIAL_TIMEOUT, probe: [SERVE, 'resolves'] };
  if (!around.resolved) {
    return [wholeFile('/etc/resolv.conf', renderResolvConf(facts, around), { needs: [answers], trial, restarts })];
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

/** Tells the runtime, once for the whole machine and in its own file. */
export function runtimeShapes(
  facts: MachineFacts,
  address: string,
  answers: Need,
  script: Content,
  mesh: string,
): Shape[] {
  if (!facts.runtime) return [];
  if (facts.runtime.name === 'podman') {
    // Otherwise a container's hosts file starts as a copy of the machine's, and keeps those addresses for good.
    // Older ones fail on an image that has no such file.
    const [major = 0, minor = 0] = facts.runtime.version.split('.').map((part) => parseInt(part));
    const base = major > 5 || (major === 5 && minor >= 4) ? 'image' : 'none';
    const text = `# Written by Meshwright.\n[containers]\ndns_servers = ["${address}"]\nbase_hosts_file = "${base}"\n`;
    return [wholeFile(PODMAN_CONF, text, { needs: [answers], restarts })];
  }
  const env = { MESH_ID: mesh, ADDRESS: address };
  const tellId = shapeId.action('resolver-tell-docker');
  const program = wholeFile(DOCKER, script, { mode: '0755' });
  // The keys need it, so that it is undone after they have gone.
  const untell: Shape = {
    id: shapeId.action('resolver-untell-docker'),
    type: 'action',
    command: ['true'],
    env,
    when: { once: true },
    undo: [DOCKER, 'untell'],
    needs: [{ id: program.id }],
  };
  const keys: Shape = {
    id: shapeId.part(DAEMON_JSON, 'resolver'),
    type: 'file',
    form: 'json',
    path: DAEMON_JSON,
    // With live-restore, a swarm member's daemon does not start.
    keys: { dns: [address], ...(facts.runtime.swarm ? {} : { 'live-restore': true }) },
    validate: [DOCKER, 'validate', '{}'],
    needs: [answers, { id: untell.id }],
    restarts: [tellId],
  };
  const tell: Shape = {
    id: tellId,
    type: 'action',
    command: [DOCKER, 'tell'],
    env,
    when: { once: true },
    timeout: 180_000,
    needs: [needExactly(keys)],
    restarts,
  };
  return [program, untell, keys, tell];
}

/** `forgotten` succeeds once a new container no longer gets a resolver that was removed. */
export function forgettingShapes(address: string, script: Content, mesh: string): { program: Shape; forgotten: Shape } {
  const program = wholeFile(DOCKER, script, { mode: '0755' });
  const forgotten: Shape = {
    id: shapeId.action('resolver-forgotten'),
    type: 'action',
    command: [DOCKER, 'forgotten'],
    env: { MESH_ID: mesh, ADDRESS: address },
    when: { once: true },
    needs: [{ id: program.id }],
  };
  return { program, forgotten };
}

/** The standing check, and beside it its script and the same check on call. */
export function checkShapes(
  script: Content,
  runtime: string | undefined,
  answers: Need,
  mesh: string,
): { standing: Shape; beside: Shape[] } {
  const path = scriptPath('resolver/check');
  const program = wholeFile(path, script, { mode: '0755', needs: [{ id: shapeId.file(SETTINGS_PATH) }] });
  const shared = { type: 'action' as const, env: { MESH_ID: mesh, CONTAINERS: runtime ?? '' }, timeout: 300_000 };
  const needs = [{ id: program.id }];
  return {
    beside: [program, { ...shared, id: checkIds.names, command: [path, 'now'], when: { called: true }, needs }],
    standing: {
      ...shared,
      id: checkIds.standing,
      command: [path, 'standing'],
      when: { every: 30_000 },
      undo: [path, 'forget'],
      needs: [...needs, answers],
    },
  };
}

function renderResolvConf({ os }: MachineFacts, { former, search }: Inputs): string {
  // glibc turns to these only while ours is down. musl asks all at once, and would believe their "no such name".
  const spare = os.family === 'alpine' ? [] : former.slice(0, 2);
  return [
    '# Written by Meshwright, which puts the former file back when the resolver is removed.',
    ...['127.0.0.1', ...spare].map((server) => `nameserver ${server}`),
    ...(search.length > 0 ? [`search ${search.join(' ')}`] : []),
    '',
  ].join('\n');
}
