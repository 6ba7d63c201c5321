import type * as z from 'zod';
import { fields, map, matching, scalar, set } from '../schema/fields.ts';
import { nodeDefaults } from './node.ts';
import { network } from '../schema/quantities.ts';
import { domain, httpsUrl, ip, name, port } from '../schema/words.ts';

const key = scalar('an age public key', 'Put back the key that `mesh init` wrote. It starts with age1.', (typed) =>
  /^age1[02-9ac-hj-np-z]{58}$/.test(typed) ? typed : undefined,
);

const link = scalar('an https address', 'Write it as https://hub.example.org:7443, with no path.', (typed) =>
  /^https:\/\/[\w.:[\]-]+\/?$/.test(typed) && URL.canParse(typed) ? typed.replace(/\/$/, '') : undefined,
);

const acme = fields({
  email: matching('an email address', 'Write it as ops@example.org.', /^[\w.%+-]+@[a-zA-Z0-9.-]+$/)
    .optional()
    .describe("The account's contact address."),
  directory: httpsUrl.optional().describe("The ACME server's directory. Default: the proxy's public authorities."),
  ca: matching(
    'a PEM certificate',
    'Paste it whole, from BEGIN CERTIFICATE to END CERTIFICATE, below `ca: |`.',
    /^\s*(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----\s*)+$/,
  )
    .optional()
    .describe('The root certificates of a private ACME server, as PEM.'),
});

const registry = fields({
  username: matching('a user name', 'Leave out spaces and colons.', /^[!-9;-~]{1,255}$/).describe(
    'The user to log in as.',
  ),
  secret: name.describe('The Secret that holds the password or token.'),
});

const registryHost = matching('a registry', 'Write its host, such as ghcr.io.', /^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/);

export const mesh = fields({
  key: key.optional().describe("The mesh's public key, which Secrets are encrypted to. Written by `mesh init`."),
  link: link.optional().describe('Where hosts dial the control plane. Default: the --listen address.'),
  suffix: domain.default('internal').describe("The domain of the mesh's own names."),
  network: network.default('10.99.0.0/16').describe('The range that nodes get their addresses from.'),
  overlayPort: port.default(51820).describe("The tunnel's UDP port."),
  upstreams: set(ip).describe('The resolvers for all other names. Default: those that each machine had before.'),
  appsDomain: domain.optional().describe('Public routes are also LABEL.<this>, through the holder of mesh-ingress.'),
  acme: acme.prefault({}).describe('How certificates for public names are obtained.'),
  registries: map(registryHost, registry).describe('Credentials for private image registries, by host.'),
  nodeDefaults: nodeDefaults.prefault({}).describe('What holds for every Node that does not say otherwise.'),
});
export type MeshSpec = z.output<typeof mesh>;
