import type { ContainerSpec } from '../../resources/schema/module.ts';
import { hostPaths } from '../../resources/paths.ts';
import { machinePorts } from '../../resources/records/instance.ts';
import { settings } from '../../resources/records/node.ts';
import type { ReleasedContainer } from '../../resources/records/release.ts';
import {
  type ContainerCare,
  type ContainerRun,
  type PublishedPort,
  SINGLETON,
} from '../../resources/shapes/container.ts';
import type { Text } from '../../resources/shapes/text.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { plainFieldsOf, withoutEmpty } from './container-fields.ts';
import { besideResolver } from './dns-port.ts';
import type { Environment } from './environment.ts';
import { mountsOf } from './mounts.ts';
import { networksOf, sharersOf } from './networks.ts';
import { inModule, own, type Subject } from './subject.ts';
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
  const { mounts, prerequisites, data, inputs } = mountsOf(environment, name, extra);
  if (spec.certificate) mounts.push({ source: hostPaths.tlsKey, target: TLS_IN_CONTAINER.key, readOnly: true });
  // Node has roots of its own, and reads no folder.
  const env = { ...(spec.trustMesh && { NODE_EXTRA_CA_CERTS: ROOT_IN_CONTAINER }), ...envOf(environment, name, spec) };
  const image = own(subject.images ?? {}, name) ?? spec.image;
  const { hostNetwork, networkOf, once } = spec;
  const networks = hostNetwork || networkOf ? undefined : networksOf(subject, name);
  const hasAddress = spec.macAddress || networks?.some(({ address }) => address);
  const singleton = !once && (spec.singleton || networkOf || hasAddress || sharersOf(subject, name).length > 1);
  const run: ContainerRun = {
    image: image ?? '',
    auth: image ? authOf(environment, image) : undefined,
    // Nothing here names the assignment or the module's version, or a rename or a changed script would restart it.
    labels: {
      ...spec.labels,
      'mesh.id': subject.id,
      'mesh.container': name,
      'mesh.team': subject.team,
      ...(singleton && { [SINGLETON]: 'true' }),
    },
    networks,
    gpus: spec.gpus === undefined ? undefined : String(spec.gpus),
    ...withoutEmpty({ env, mounts }),
    ...plainFieldsOf(spec),
  };
  const ports = hostNetwork ? [] : besideResolver(environment.view, subject, portsOf(subject, name));
  return {
    run,
    build: image ? undefined : spec.build,
    ports,
    ...healthOf(spec),
    dependsOn: [...new Set([...spec.dependsOn, ...(networkOf ? [networkOf] : [])])],
    once: once || undefined,
    networkOf,
    data,
    inputs,
    prerequisites,
  };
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

/** The overlay's or the site's address may not exist when the runtime starts at boot, so the filter narrows instead. */
function portsOf(subject: Subject, name: string): PublishedPort[] {
  const served = sharersOf(subject, name);
  return Object.values(subject.endpoints).flatMap((endpoint) => {
    const { container = '', protocol, reach } = endpoint;
    if (!served.includes(container) || reach === 'team') return [];
    const address = reach === 'machine' ? '127.0.0.1' : undefined;
    return machinePorts(endpoint).map((port, at) => ({ address, port, containerPort: endpoint.port + at, protocol }));
  });
}

function healthOf({ health = {}, once, restartUnhealthy }: ContainerSpec): ContainerCare {
  const restarts: ContainerCare = restartUnhealthy === false ? { restartUnhealthy } : {};
  if (health === 'none' || once) return restarts;
  const { http, tcp, command, port, ...times } = health;
  const check = http ? { http, port: port! } : tcp ? { tcp } : command && { command };
  return { ...restarts, ...(check ? { health: { ...check, ...times } } : { imageHealth: times }) };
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
