import { hostPaths } from '../../../resources/paths.ts';

const ETC = hostPaths.etc('proxy');
const STATE = '/var/lib/mesh/proxy';

/** Nothing here is shared with a Caddy that the machine had before. */
export const proxyPaths = {
  etc: ETC,
  config: `${ETC}/caddy.json`,
  internalCertificate: `${ETC}/internal.crt`,
  relayCertificate: `${ETC}/relay.crt`,
  acmeRoots: `${ETC}/acme-roots.crt`,
  ownCertificate: (secret: string): string => `${ETC}/secret-${secret}.pem`,
  /** Holds one empty file, named `address:port`. */
  upstream: (route: string): string => `${ETC}/upstreams/${route}`,
  state: STATE,
  admin: `${STATE}/admin.sock`,
  storage: `${STATE}/storage`,
  acmeLog: `${STATE}/acme.log`,
  /** Caddy writes it when it has loaded a config, below XDG_CONFIG_HOME. */
  loaded: `${STATE}/caddy/autosave.json`,
};
