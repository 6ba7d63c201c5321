import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';
import { nodeDefaults } from './node.ts';

function spec(tools: SchemaTools) {
  const { fields, map, matching, scalar, set, domain, httpsUrl, ip, name, network, port } = tools;
  const key = scalar('an age public key', 'Put back the key that `mesh init` wrote. It starts with age1.', (typed) =>
    /^age1[02-9ac-hj-np-z]{58}$/.test(typed) ? typed : undefined,
  ).meta({ $comment: 'It starts with age1.' });
  const link = scalar('an https address', 'Write it as https://hub.example.org:7443, with no path.', (typed) =>
    /^https:\/\/[\w.:[\]-]+\/?$/.test(typed) && URL.canParse(typed) ? typed.replace(/\/$/, '') : undefined,
  );
  const acme = fields({
    email: matching('an email address', 'Write it as ops@example.org.', /^[\w.%+-]+@[a-zA-Z0-9.-]+$/)
      .optional()
      .describe('The contact address of the ACME account.'),
    directory: httpsUrl
      .optional()
      .describe("The directory URL of the ACME server. Default: Caddy's public authorities."),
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

  return fields({
    key: key.optional().describe("The mesh's public key, which Secrets are encrypted to. `mesh init` writes it."),
    link: link
      .optional()
      .describe('The address at which nodes connect to the control plane. Default: the --listen address.'),
    suffix: domain.default('internal').describe('The domain of the names that work inside the mesh.'),
    network: network.default('10.99.0.0/16').describe('The range from which nodes get their WireGuard addresses.'),
    overlayPort: port.default(51820).describe("WireGuard's UDP port."),
    upstreams: set(ip).describe(
      'The DNS servers for all names outside the mesh. Default: those that each machine had before.',
    ),
    appsDomain: domain
      .optional()
      .describe('Gives each public route the name LABEL.DOMAIN too, served by the node that holds mesh-ingress.'),
    acme: acme.prefault({}).describe('How certificates for public names are obtained.'),
    registries: map(registryHost, registry).describe('Credentials for private image registries, by host.'),
    nodeDefaults: fields(nodeDefaults(tools))
      .prefault({})
      .describe('Settings for every Node that does not have its own.'),
  });
}
export type MeshSpec = SpecOf<typeof spec>;

export const mesh = defineKind({
  kind: 'Mesh',
  plural: 'meshes',
  folder: '.',
  singleton: true,
  description: 'Settings of the whole mesh. A store has at most one, and without it the defaults apply.',
  spec,
  references: [{ field: 'registries.*.secret', to: 'Secret' }],
  checksOwnReferences: true,
});
