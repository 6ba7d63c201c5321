import { expect } from 'chai';
import fc from 'fast-check';
import { renderNames } from '../../controllers/resolver/dnsmasq.ts';
import { eventually } from '../support/eventually.ts';
import { memoryMesh, resource } from '../support/memory-mesh.ts';
import { type Lab, type Machine, openLab } from './lab.ts';
import { everywhere } from './network-support.ts';

const SIGNS = [
  '\n',
  '\r',
  ' ',
  '\t',
  '"',
  "'",
  '/',
  '#',
  ',',
  ';',
  '{',
  '}',
  '$(',
  '`',
  '\\',
  '*',
  '%',
  '=',
  ':',
  '.',
  '..',
  'é',
  '\0',
];
/** It stands in a config only if text got out of its place: no good value has capitals. */
const MARK = 'ESCAPED=1';

/** Mostly good values, the odd ones among them, and otherwise one with signs in it. */
function awkward(...good: string[]) {
  const signs = fc.array(fc.constantFrom(...SIGNS), { minLength: 1, maxLength: 3 }).map((list) => list.join(''));
  const spoilt = fc.tuple(fc.constantFrom(...good), signs).map(([text, sign]) => `${text}${sign}${MARK}`);
  return fc.oneof({ arbitrary: fc.constantFrom(...good), weight: 3 }, spoilt);
}

const domain = awkward(
  'example.org',
  'a',
  'xn--bcher-kva.example',
  '0.1x',
  `${'a'.repeat(63)}.${'b'.repeat(63)}.org`,
  'x.internal',
);
const address = awkward('192.0.2.1', '2001:db8::1', '::ffff:192.0.2.2');
const cases = fc.record({
  suffix: awkward('internal', 'mesh.home.arpa', 'a'),
  upstreams: fc.array(address, { maxLength: 2 }),
  name: awkward('bee', 'internal', '0', 'a'.repeat(63), 'dev', 'localhost'),
  endpoint: fc.oneof(domain, address),
  site: awkward('192.168.1.20/24', '172.16.0.1/12'),
  port: awkward('1', '65535', '53'),
  hosts: fc.array(domain, { minLength: 1, maxLength: 2 }),
  // What a node reports has passed no schema.
  search: fc.array(domain, { maxLength: 3 }),
  former: fc.array(fc.oneof(address, awkward('fe80::1%eth0')), { maxLength: 3 }),
  uplink: awkward('br-lan', 'br-a.1', 'br-0'),
  sshPort: fc.oneof(fc.integer({ min: -1, max: 70_000 }), awkward('22')),
});

describe("awkward text in the network's configs", () => {
  let lab: Lab, machine: Machine;

  before(async () => {
    lab = await openLab('network-text');
    machine = await lab.boot('checker', { node: false });
    await machine.run('mkdir -p /var/lib/mesh/keys && wg genkey >/var/lib/mesh/keys/wireguard.key');
  });

  after(() => lab.close());

  it('is refused or stays text, and dnsmasq, nft, wg and two shells accept what is rendered', async () => {
    const property = fc.asyncProperty(cases, async (given) => {
      const mesh = await memoryMesh({
        'mesh.yaml': resource('Mesh', 'lab', { suffix: given.suffix, upstreams: given.upstreams }),
        'ace.yaml': resource('Node', 'ace', { endpoint: '203.0.113.1' }),
        'other.yaml': resource('Node', given.name, { endpoint: given.endpoint }),
        'route.yaml': resource('Route', 'nas', { to: { node: 'ace', port: 5000 }, hosts: given.hosts }),
        ...Object.fromEntries(
          Object.entries({ wireguard: 'overlay', nftables: 'filter', dnsmasq: 'resolver', caddy: 'proxy' }).map(
            ([module, seat]) => [`${module}.yaml`, everywhere(module, `mesh-${seat}`)],
          ),
        ),
      });
      const site = { name: 'home', address: given.site };
      await mesh.save({
        'ace.yaml': resource('Node', 'ace', {
          endpoint: '203.0.113.1',
          site,
          firewall: [{ port: given.port, from: 'lan' }],
        }),
      });
      await mesh.link('ace', {
        dns: { upstreams: given.former, search: given.search, resolved: false },
        networks: [{ range: '192.168.7.0/24', interface: given.uplink }],
        sshPorts: [given.sshPort],
      });

      const files = mesh
        .shapes('ace', 'file')
        .filter(({ path }) => /^\/etc\/(mesh\/(filter|overlay|resolver|probe)|resolv\.conf)/.test(path));
      expect(files.filter(({ validate }) => validate)).to.have.length(5);
      for (const { path, content } of files) expect(mesh.text(content), path).not.to.include(MARK);
      const ours = files.filter(({ path }) => path.startsWith('/etc/mesh/'));
      const script = [
        ...ours.map(
          ({ path, content }) =>
            `echo ${Buffer.from(mesh.text(content)).toString('base64')} | base64 -d | install -D /dev/stdin ${path}`,
        ),
        ...ours.flatMap(({ path, validate }) => (validate ? validate.join(' ').replace('{}', path) : [])),
        ...ours.flatMap(({ path }) =>
          /\.sh$|settings$/.test(path) ? [`dash -n ${path}`, `busybox sh -n ${path}`] : [],
        ),
      ];
      await machine.run(['sh', '-e'], { input: script.join('\n') });
    });
    await fc.assert(property, { seed: 5, numRuns: 30, endOnFailure: true });
  });

  it('answers for a routed name itself, and forwards the names below it', async () => {
    const routes = [{ name: 'example.test', address: '10.99.0.1', internal: false }];
    await machine.write('/run/names.conf', renderNames({ suffix: 'internal', nodes: [], routes }));
    const dnsmasq = 'dnsmasq -k --no-resolv --bind-interfaces --pid-file= --listen-address=127.0.0.1';
    machine.spawn(`${dnsmasq} --port=5301 --address=/test/192.0.2.80 --address=/test/2001:db8::80`);
    machine.spawn(`${dnsmasq} --port=5302 --server=127.0.0.1#5301 --conf-file=/run/names.conf`);
    const ask = async (question) => (await machine.run(`dig +short -p 5302 @127.0.0.1 ${question}`)).stdout;
    await eventually(async () => expect(await ask('mail.example.test A')).to.equal('192.0.2.80'));
    expect([await ask('example.test A'), await ask('example.test AAAA')]).to.deep.equal(['10.99.0.1', '']);
  });
});
