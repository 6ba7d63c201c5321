import { digestOf } from '../../resources/digest.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { Certificates } from '../../resources/records/authority.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type {
  ActionShape,
  DirectoryShape,
  FileShape,
  Need,
  ServiceShape,
  Shape,
} from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import type { Tools } from '../../resources/sdk/stage.ts';
import { isLoaded, loadConfig } from '../../resources/shell/caddy.ts';
import { caddyConfig } from './caddy/config.ts';
import { proxyPaths } from './caddy/paths.ts';
import type { Plan } from './layout.ts';

export interface ProxyShapes {
  revision: string;
  files: Shape[];
  service: ServiceShape;
  /** Ready once the running Caddy has loaded this revision. */
  load: ActionShape;
}

/** `program` is the package that brings Caddy, if one does. `probed` is whether the host can ask if it answers. */
export function proxyShapes(
  plan: Plan,
  own: Certificates,
  program: Need[],
  probed: boolean,
  tools: Tools,
): ProxyShapes {
  const { layout, ownCertificates } = plan;
  // The admin socket is private by lying in here. The folder is kept for the ACME account and certificates.
  const state: DirectoryShape = {
    id: shapeId.directory(proxyPaths.state),
    type: 'directory',
    path: proxyPaths.state,
    mode: '0700',
    keep: true,
  };
  const pems = [
    file(proxyPaths.internalCertificate, own.internal.pem),
    file(proxyPaths.relayCertificate, own.relay.pem),
    ...(layout.acme.ca && layout.acmeNames.length > 0 ? [file(proxyPaths.acmeRoots, layout.acme.ca)] : []),
    ...layout.secrets.map((name) => file(proxyPaths.ownCertificate(name), { sealed: ownCertificates[name]! }, '0600')),
  ];
  const settings = caddyConfig(layout);
  const revision = digestOf([settings, pems]).slice(0, 16);
  const text = `${JSON.stringify({ '@id': `revision-${revision}`, ...settings }, undefined, 1)}\n`;
  const config: FileShape = {
    ...file(proxyPaths.config, tools.content(text)),
    validate: ['env', `HOME=${proxyPaths.state}`, 'caddy', 'validate', '--config', '{}'],
    needs: [...program, { id: state.id }, ...pems.map(needExactly)],
  };
  const env = { HOME: proxyPaths.state, XDG_CONFIG_HOME: proxyPaths.state, XDG_DATA_HOME: proxyPaths.state };
  const service: ServiceShape = {
    id: shapeId.service(serviceNames.proxy),
    type: 'service',
    name: serviceNames.proxy,
    needs: [{ id: config.id }],
    // The one place where it listens whatever its routes are. Each of those is asked by itself.
    health: probed ? { socket: proxyPaths.admin } : undefined,
    run: {
      description: "The mesh's proxy",
      command: ['caddy', 'run', '--config', proxyPaths.config],
      env,
      after: [serviceNames.filter, serviceNames.overlay, serviceNames.resolver, 'docker', 'podman-restart'],
    },
  };
  const pemPaths = pems.map(({ path }) => path);
  const load: ActionShape = {
    id: shapeId.action('proxy/load'),
    type: 'action',
    command: loadConfig(proxyPaths.config, proxyPaths.admin, pemPaths),
    env,
    timeout: 120_000,
    when: { check: isLoaded(`revision-${revision}`, proxyPaths.loaded, pemPaths) },
    needs: [needExactly(config), { id: service.id }],
  };
  return { revision, files: [state, ...pems, config], service, load };
}

function file(path: string, content: Content, mode?: string): FileShape {
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content, mode };
}
