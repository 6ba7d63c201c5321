import type { ContainerSpec, HealthSpec } from '../../resources/kinds/module.ts';
import { instanceNetwork, teamAlias, teamNetwork } from '../../resources/names.ts';
import { hostPaths } from '../../resources/paths.ts';
import { settings } from '../../resources/records/node.ts';
import type { ReleasedContainer } from '../../resources/records/release.ts';
import type { Attachment, ContainerRun, Health, PublishedPort } from '../../resources/shapes/container.ts';
import type { Text } from '../../resources/shapes/text.ts';
import type { View } from '../../resources/stage.ts';
import type { Environment } from './environment.ts';
import { mountsOf } from './mounts.ts';
import { inModule, type Subject } from './subject.ts';
import { ROOT_IN_CONTAINER, TLS_IN_CONTAINER, trustFiles } from './trust.ts';

export function containersOf(
  environment: Environment,
  certificate: string | undefined,
): Record<string, ReleasedContainer> {
  const { containers } = environment.subject.module.spec;
  return Object.fromEntries(
    Object.entries(containers).map(([name, spec]) => [name, containerOf(environment, name, spec, certificate)]),
  );
}

function containerOf(
  environment: Environment,
  name: string,
  spec: ContainerSpec,
  certificate?: string,
): ReleasedContainer {
  const { subject } = environment;
  const extra = spec.trustMesh ? trustFiles(environment.view) : [];
  if (spec.certificate)
    extra.push({ target: TLS_IN_CONTAINER.certificate.slice(1), content: certificate!, mode: '0644' });
  const { mounts, prerequisites } = mountsOf(environment, name, extra);
  if (spec.certificate) mounts.push({ source: hostPaths.tlsKey, target: TLS_IN_CONTAINER.key, readOnly: true });
  // Node has roots of its own, and reads no folder.
  const env = { ...(spec.trustMesh && { NODE_EXTRA_CA_CERTS: ROOT_IN_CONTAINER }), ...envOf(environment, name, spec) };
  const { command, entrypoint, user, workingDir, shmSize, memory, cpus, stopGracePeriod } = spec;
  const { hostNetwork, hosts, init, devices, capAdd, capDrop, readOnly, tmpfs } = spec;
  const { hostname, stopSignal, privileged, securityOpt, groupAdd, sysctls, ulimits } = spec;
  const run: ContainerRun = {
    image: spec.image ?? '',
    auth: spec.image ? authOf(environment, spec.image) : undefined,
    // Nothing here names the assignment or the module's version, or a rename or a changed script would restart it.
    labels: { 'mesh.id': subject.id, 'mesh.container': name, 'mesh.team': subject.team },
    networks: hostNetwork ? undefined : networksOf(subject, name),
    gpus: spec.gpus === undefined ? undefined : String(spec.gpus),
    command,
    entrypoint,
    user,
    workingDir,
    shmSize,
    memory,
    cpus,
    stopGracePeriod,
    stopSignal,
    hostname,
    ...said({ privileged, securityOpt, groupAdd, sysctls, ulimits }),
    ...said({ env, mounts, hostNetwork, hosts, init, devices, capAdd, capDrop, readOnly, tmpfs }),
  };
  const ports = hostNetwork ? [] : portsOf(subject, name);
  return {
    run,
    build: spec.build,
    ports,
    health: spec.health && healthOf(spec.health),
    dependsOn: spec.dependsOn,
    prerequisites,
  };
}

/** Leaves out what is false or empty. */
function said<T extends Record<string, boolean | object>>(fields: T): Partial<T> {
  const matters = (value: boolean | object): boolean => value === true || Object.keys(value).length > 0;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => matters(value))) as Partial<T>;
}

function envOf(environment: Environment, container: string, { env }: ContainerSpec): Record<string, Text> {
  if (!env) return environment.all();
  const entries = Object.entries(env).map(([name, source]): [string, Text] => {
    if (typeof source === 'string') return [name, source];
    if ('from' in source) return [name, environment.text(environment.value(source.from))];
    const at = inModule(environment.subject, 'containers', container, 'env', name);
    return [name, environment.text(environment.render(source.template, `The template of ${name}`, at))];
  });
  return Object.fromEntries(entries);
}

function networksOf({ id, team, module }: Subject, name: string): Attachment[] {
  const bridged = Object.values(module.spec.containers).filter(({ hostNetwork }) => !hostNetwork);
  const shared = { name: teamNetwork(team), aliases: [teamAlias(id, name)] };
  const aliases = [name, ...module.spec.containers[name]!.aliases];
  return bridged.length > 1 || aliases.length > 1 ? [shared, { name: instanceNetwork(id), aliases }] : [shared];
}

/** The overlay's or the site's address may not exist when the runtime starts at boot, so the filter narrows instead. */
function portsOf({ endpoints }: Subject, name: string): PublishedPort[] {
  return Object.values(endpoints).flatMap(({ container, machinePort, port, protocol, reach }) =>
    container === name && machinePort !== undefined && reach !== 'team'
      ? [{ address: reach === 'machine' ? '127.0.0.1' : undefined, port: machinePort, containerPort: port, protocol }]
      : [],
  );
}

function healthOf({ http, tcp, command, port, ...times }: HealthSpec): Health {
  return { ...(http ? { http, port: port! } : tcp ? { tcp } : { command: command! }), ...times };
}

function authOf(environment: Environment, image: string): ContainerRun['auth'] {
  const [first = '', ...rest] = image.split('/');
  const registry = rest.length > 0 && /[.:]|^localhost$/.test(first) ? first : 'docker.io';
  const login = environment.view.derive(loginOf, registry);
  if (!login) return undefined;
  const password = environment.secret(login.secret, {
    kind: 'Mesh',
    name: login.mesh,
    path: ['spec', 'registries', registry, 'secret'],
  });
  return { registry, username: login.username, password: environment.text(password) };
}

function loginOf(view: View, registry: string): { mesh: string; username: string; secret: string } | undefined {
  const mesh = view.get(settings, 'mesh');
  return mesh && Object.hasOwn(mesh.registries, registry)
    ? { mesh: mesh.name, ...mesh.registries[registry]! }
    : undefined;
}
