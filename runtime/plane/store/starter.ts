export const SCHEMA_FILE = '.schema.json';

export interface Starter {
  name: string;
  key: string;
  /** Where hosts dial, if that is known. */
  link?: string;
  /** The first node, which becomes the hub. */
  node?: { name: string; endpoint?: string };
}

/** The comment with which a YAML editor finds the schema, for a file this many folders below the store. */
export function schemaLine(depth: number): string {
  return `# yaml-language-server: $schema=${'../'.repeat(depth) || './'}${SCHEMA_FILE}\n`;
}

export function meshFile({ name, key, link }: Starter): string {
  return `${schemaLine(0)}# Settings of the whole mesh. \`mesh explain mesh\` lists them all.
apiVersion: mesh/v1
kind: Mesh
metadata:
  name: ${name === 'null' ? '"null"' : name}
spec:
  # Secrets are encrypted to this public key. Its private half is the recovery key.
  key: ${key}
  # Where hosts dial the control plane. Without it, the address that \`mesh up\` listens on.
  ${link ? `link: ${link}` : '# link: https://hub.example.org:7443'}
  # Nodes are named NODE.internal, and get their addresses from this range.
  suffix: internal
  network: 10.99.0.0/16
`;
}

export function nodesFile({ node }: Starter): string {
  const about = `${schemaLine(0)}# One Node for each machine, with --- between them.
# Once it is here, \`mesh token create NAME\` lets it join.
# A node with an endpoint can be reached by the others. One without is taken to be behind NAT.
`;
  const text = `apiVersion: mesh/v1
kind: Node
metadata:
  name: ${node?.name ?? 'hub'}
  labels: {hub: "true"}
spec:
  ${node && !node.endpoint ? '# ' : ''}endpoint: ${node?.endpoint ?? '203.0.113.10'}
  # publicDomain: example.org
  # ingress: {mode: edge}
`;
  return about + (node ? text : `#\n${text.replace(/^(?=.)/gm, '# ')}`);
}

const EVERYWHERE = 'nodes: all';

const SYSTEM: [module: string, about: string, ...spec: string[]][] = [
  ['runtime', 'Installs Docker or Podman, by the OS, on a node that has neither.', EVERYWHERE],
  ['wireguard', 'The tunnel between the nodes.', EVERYWHERE, 'holds: [mesh-overlay]'],
  [
    'nftables',
    'The filter. It closes every port that nothing asks for, except that of sshd.',
    EVERYWHERE,
    'holds: [mesh-filter]',
  ],
  ['dnsmasq', "Resolves the mesh's names, for the machine and its containers.", EVERYWHERE, 'holds: [mesh-resolver]'],
  ['caddy', 'Serves routes over HTTPS.', EVERYWHERE, 'holds: [mesh-proxy]'],
  ['authority', "Makes each machine trust the certificates of the mesh's internal names.", EVERYWHERE],
  [
    'hub',
    'Forwards between nodes that cannot reach each other, and takes requests for those that serve none themselves.\n' +
      '# Give the label to one node, which has an endpoint.',
    'nodes: {matchLabels: {hub: "true"}}',
    'holds: [mesh-hub, mesh-ingress]',
  ],
];

export function systemFile(taken: (assignment: string) => boolean): string | undefined {
  const documents = SYSTEM.filter(([module]) => !taken(module)).map(
    ([module, about, ...spec]) =>
      `# ${about}
apiVersion: mesh/v1
kind: Assignment
metadata: {name: ${module}}
spec:
  module: ${module}
  ${spec.join('\n  ')}
`,
  );
  const about = '# What the mesh itself runs: built-in modules, assigned like any other. Change or remove any.\n\n';
  return documents.length > 0 ? schemaLine(0) + about + documents.join('---\n') : undefined;
}
