import { shapeId } from './id.ts';

/** A question that a host asks again and again, as a client would. */
export type Probe =
  | { https: HttpsProbe }
  /** Any answer to an HTTP request on this Unix socket. */
  | { socket: string }
  /** The server gives an address for the name. */
  | { dns: { server: string; name: string } }
  /** It exits 0. */
  | { command: string[] };

/** The certificate is for the name and in date, and a GET is not answered with 502, 503 or 504. */
export interface HttpsProbe {
  address: string;
  port: number;
  name: string;
  /** Without it, only the certificate is looked at. */
  path?: string;
  /** PEM: the root that the certificate must lead to. Without it, any issuer will do. */
  root?: string;
}

/** The action by which a node asks whether its tunnel leads to another. */
export function pathProbeId(to: string): string {
  return shapeId.action(`overlay-reach/${to}`);
}
