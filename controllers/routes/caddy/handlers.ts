// Parts of Caddy's JSON config, in the forms that both 2.6 and current versions accept.
import { hostPaths } from '../../../resources/paths.ts';
import { proxyPaths } from './paths.ts';

export type Json = Record<string, unknown>;

/** A node's proxy, as another one dials it. */
export interface Relay {
  dial: string;
  /** PEM. */
  certificate: string;
}

/** The name in every pinned certificate. It lies outside the root's constraints, so only a pin makes it count. */
export const RELAY_NAME = 'relay.mesh.invalid';

/** Tells a relay which route a request is for. Only a pinned proxy can reach a relay, and it always sets this. */
const ROUTE_HEADER = 'Mesh-Route';
const CLIENT = '{http.request.remote.host}';
/** Not the host's temporary files, which start with a dot. */
const POINTER = '/[^.]*';

export const ABORT = { handler: 'static_response', abort: true };

export function answer(status: number, body: string): Json {
  return { handler: 'static_response', status_code: status, body: `${body}\n` };
}

/** For a request that came straight from its client. */
export function toLocal(route: string): Json {
  const unavailable = answer(503, 'Nothing healthy is behind this name.');
  return viaPointer(route, { headers: { request: clientHeaders(CLIENT) } }, unavailable);
}

/**
 * For a pool of relays. Each is asked every two seconds whether its instance answers. In between, a request that finds
 * one dead goes to the next, if it was never sent or is a GET.
 */
export function toRelays(pool: string, relays: Relay[]): Json {
  const { set, delete: removed } = clientHeaders(CLIENT);
  const sharing = {
    load_balancing: { selection_policy: { policy: 'round_robin' }, try_duration: '6s', try_interval: '50ms' },
    health_checks: {
      active: { uri: '/', headers: { [ROUTE_HEADER]: [probeOf(pool)] }, interval: '2s', timeout: '3s' },
    },
  };
  return {
    handler: 'reverse_proxy',
    upstreams: relays.map(({ dial }) => ({ dial })),
    flush_interval: '50ms',
    headers: {
      request: {
        // From 2.11 on, an HTTPS upstream would get its own address as the Host.
        set: { ...set, Host: ['{http.request.hostport}'], [ROUTE_HEADER]: [pool] },
        delete: removed.filter((name) => name !== ROUTE_HEADER),
      },
    },
    transport: {
      protocol: 'http',
      // One HTTP/2 connection would carry every request, and go on doing so long after its node had lost power.
      versions: ['1.1'],
      compression: false,
      dial_timeout: '2s',
      keep_alive: { idle_timeout: '30s', max_idle_conns_per_host: 64 },
      tls: {
        // A certificate that is itself among the roots is accepted with no chain, and no other is: that is the pin.
        root_ca_pool: relays.map(({ certificate }) => base64Of(certificate)),
        server_name: RELAY_NAME,
        handshake_timeout: '3s',
        client_certificate_file: proxyPaths.relayCertificate,
        client_certificate_key_file: hostPaths.tlsKey,
      },
    },
    // A relay that reloads closes the connections that we keep to it, perhaps under a GET, which is then sent again.
    ...(relays.length > 1 ? sharing : { load_balancing: { retries: 2, try_interval: '50ms' } }),
  };
}

/** What a relay does with one route's requests, and with the question whether its instance answers. */
export function fromFronts(pool: string, route: string, healthPath: string | undefined): Json[] {
  const forwarded = { headers: { request: clientHeaders('{http.request.header.X-Real-Ip}') } };
  const alive = { routes: [{ handle: [answer(200, 'Alive.')] }] };
  const probe = {
    headers: { request: { set: { Host: ['localhost'] }, delete: [ROUTE_HEADER] } },
    handle_response: [healthPath ? { ...alive, match: { status_code: [2, 3] } } : alive],
  };
  const ask = { handler: 'rewrite', method: healthPath ? 'GET' : 'OPTIONS', uri: escapeUrl(healthPath ?? '/') };
  return [
    { match: [{ header: { [ROUTE_HEADER]: [pool] } }], handle: [viaPointer(route, forwarded, ABORT)] },
    { match: [{ header: { [ROUTE_HEADER]: [probeOf(pool)] } }], handle: [ask, viaPointer(route, probe, ABORT)] },
  ];
}

/** A URL, or a part of one, that means the same and has nothing that Caddy would take for a placeholder. */
export function escapeUrl(url: string): string {
  return url.replace(/[{}\\]|%(?![0-9a-f]{2})/gi, (sign) => encodeURIComponent(sign));
}

export function base64Of(pem: string): string {
  return pem.replace(/-----[A-Z ]+-----|\s/g, '');
}

/**
 * The address to dial is the name of a file, looked up for each request. So a rollout needs no reload, which would
 * close every route's WebSockets and reset connections that the old listener had yet to accept.
 */
function viaPointer(route: string, settings: Json, otherwise: Json): Json {
  const proxy = {
    handler: 'reverse_proxy',
    upstreams: [{ dial: 'tcp{http.matchers.file.relative}' }],
    flush_interval: '50ms',
    // An idle connection closes soon, so that an open one means a request under way: draining goes by that.
    transport: { protocol: 'http', compression: false, dial_timeout: '2s', keep_alive: { idle_timeout: '1s' } },
    ...settings,
  };
  // Twice, because the old file may go between being listed and being looked at.
  const match = [{ file: { root: proxyPaths.upstream(route), try_files: [POINTER, POINTER] } }];
  return { handler: 'subroute', routes: [{ match, handle: [proxy] }, { handle: [otherwise] }] };
}

function clientHeaders(address: string): { set: Record<string, string[]>; delete: string[] } {
  return { set: { 'X-Forwarded-For': [address], 'X-Real-Ip': [address] }, delete: ['Forwarded', ROUTE_HEADER] };
}

function probeOf(pool: string): string {
  return `probe:${pool}`;
}
