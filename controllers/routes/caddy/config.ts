import { hostPaths } from '../../../resources/paths.ts';
import type { Settings } from '../../../resources/records/node.ts';
import {
  ABORT,
  answer,
  base64Of,
  fromFronts,
  escapeUrl,
  type Json,
  type Relay,
  toLocal,
  toRelays,
} from './handlers.ts';
import { proxyPaths } from './paths.ts';

/** Names that one proxy answers for in the same way. */
export interface Site {
  names: string[];
  /** The ranges that may call it. Absent if anyone may. */
  callers?: string[];
  to: { route: string } | { pool: string; relays: Relay[] };
}

/** All that one node's proxy does. */
export interface Layout {
  sites: Site[];
  /** Whether it has port 80, for redirects and HTTP challenges. */
  http: boolean;
  /** The names to get certificates for. */
  acmeNames: string[];
  acme: Settings['acme'];
  /** The Secrets that hold the other public names' certificates. */
  secrets: string[];
  relay?: {
    listen: string;
    /** The certificates of the proxies that may call. */
    fronts: string[];
    routes: { route: string; pool: string; healthPath?: string }[];
  };
}

export function caddyConfig(layout: Layout): Json {
  const servers = { https: httpsServer(layout), http: httpServer(layout), relay: relayServer(layout) };
  const acmeLog = { output: 'file', filename: proxyPaths.acmeLog, roll_size_mb: 1, roll_keep: 1 };
  return {
    admin: { listen: `unix/${proxyPaths.admin}` },
    storage: { module: 'file_system', root: proxyPaths.storage },
    logging: {
      logs: {
        default: { level: 'WARN' },
        acme: { level: 'ERROR', include: ACME_LOGGERS, writer: acmeLog, encoder: { format: 'json' } },
      },
    },
    apps: { http: { servers }, tls: tlsApp(layout) },
  };
}

const ACME_LOGGERS = ['tls.obtain', 'tls.renew', 'tls.issuance', 'http.acme_client'];

// HTTP/3 would take a UDP port too.
const PROTOCOLS = ['h1', 'h2'];

function httpsServer({ sites, acmeNames }: Layout): Json | undefined {
  if (sites.length === 0) return undefined;
  const managed = new Set(acmeNames);
  return {
    listen: [':443'],
    protocols: PROTOCOLS,
    read_header_timeout: '30s',
    tls_connection_policies: [{}],
    automatic_https: {
      disable_redirects: true,
      skip: sites.flatMap(({ names }) => names.filter((name) => !managed.has(name))),
      ignore_loaded_certificates: true,
    },
    routes: guarded(sites, ({ to }) => ('route' in to ? toLocal(to.route) : toRelays(to.pool, to.relays))),
  };
}

function httpServer({ sites, http }: Layout): Json | undefined {
  if (!http) return undefined;
  const location = 'https://{http.request.host}{http.request.uri}';
  const redirect = { handler: 'static_response', status_code: 308, headers: { Location: [location] } };
  return { listen: [':80'], protocols: PROTOCOLS, read_header_timeout: '30s', routes: guarded(sites, () => redirect) };
}

function relayServer({ relay }: Layout): Json | undefined {
  if (!relay) return undefined;
  const authentication = { mode: 'require_and_verify', trusted_ca_certs: relay.fronts.map(base64Of) };
  return {
    listen: [relay.listen],
    protocols: ['h1'],
    read_header_timeout: '30s',
    tls_connection_policies: [{ client_authentication: authentication }],
    strict_sni_host: false,
    automatic_https: { disable: true },
    routes: [
      ...relay.routes.flatMap(({ pool, route, healthPath }) => fromFronts(pool, route, healthPath)),
      { handle: [ABORT] },
    ],
    // An answer would go to the client. A broken connection makes the proxy in front try another instance.
    errors: { routes: [{ handle: [ABORT] }] },
  };
}

/** A private site lies inside the match of its callers' addresses, so no header leads an outsider to it. */
function guarded(sites: Site[], handlerOf: (site: Site) => Json): Json[] {
  const routeOf = (site: Site): Json => ({ match: [{ host: site.names }], handle: [handlerOf(site)] });
  const byCallers = new Map<string, Site[]>();
  for (const site of sites.filter(({ callers }) => callers)) {
    const group = byCallers.get(String(site.callers)) ?? [];
    byCallers.set(String(site.callers), group);
    group.push(site);
  }
  const privateNames = [...byCallers.values()].flat().flatMap(({ names }) => names);
  return [
    ...sites.filter(({ callers }) => !callers).map(routeOf),
    ...[...byCallers.values()].map((group) => ({
      match: [{ remote_ip: { ranges: group[0]!.callers } }],
      handle: [{ handler: 'subroute', routes: group.map(routeOf) }],
    })),
    ...(privateNames.length > 0 ? [{ match: [{ host: privateNames }], handle: [answer(403, 'Forbidden.')] }] : []),
    { handle: [answer(404, 'No route has this name.')] },
  ];
}

function tlsApp({ acme, acmeNames, http, secrets }: Layout): Json {
  const issuer = {
    module: 'acme',
    ca: acme.directory && escapeUrl(acme.directory),
    email: acme.email,
    trusted_roots_pem_files: acme.ca ? [proxyPaths.acmeRoots] : undefined,
    challenges: http ? undefined : { http: { disabled: true } },
  };
  const files = [
    ...[proxyPaths.internalCertificate, proxyPaths.relayCertificate].map((it) => ({
      certificate: it,
      key: hostPaths.tlsKey,
    })),
    ...secrets.map(proxyPaths.ownCertificate).map((it) => ({ certificate: it, key: it })),
  ];
  return {
    certificates: { load_files: files },
    automation: acmeNames.length > 0 ? { policies: [{ subjects: acmeNames, issuers: [issuer] }] } : undefined,
    // Loading a config would otherwise wait for the responder of each certificate's issuer.
    disable_ocsp_stapling: true,
  };
}
