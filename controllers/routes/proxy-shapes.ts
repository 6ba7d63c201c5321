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
    command: ['sh', '-c', LOAD, 'load', proxyPaths.config, proxyPaths.admin, ...pemPaths],
    env,
    timeout: 120_000,
    when: { check: ['sh', '-c', IS_LOADED, 'check', `revision-${revision}`, proxyPaths.loaded, ...pemPaths] },
    needs: [needExactly(config), { id: service.id }],
  };
  return { revision, files: [state, ...pems, config], service, load };
}

/** A certificate that was repaired after Caddy read it has the revision that is loaded, and is not the one in use. */
const IS_LOADED = `grep -qF "$1" "$2" || exit 1
loaded=$2
shift 2
[ -z "$(find "$@" -newer "$loaded")" ]`;

/**
 * Forced, because Caddy reads replaced certificate files only then. It opens a second listener and closes the first,
 * which resets the connections that wait there, unless Linux (from 5.14) is told for that moment to move them over.
 */
const LOAD = `n=0
while [ ! -S "$2" ] && [ $((n += 1)) -le 100 ]; do sleep 0.1; done
migrate=/proc/sys/net/ipv4/tcp_migrate_req
if [ "$(cat $migrate 2>/dev/null)" = 0 ] && echo 1 2>/dev/null >$migrate; then
  trap 'sleep 0.1; echo 0 >$migrate' EXIT
fi
config=$1
shift 2
# After the clock was set back, they would otherwise stay newer than any load.
touch -c "$@"
caddy reload --force --config "$config"`;

function file(path: string, content: Content, mode?: string): FileShape {
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content, mode };
}
