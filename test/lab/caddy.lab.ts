// What the controllers render, given to the real Caddy: Debian's 2.6, and a current one.
import { expect } from 'chai';
import fc from 'fast-check';
import { hostPaths } from '../../resources/paths.ts';
import { proxyPaths } from '../../controllers/routes/caddy/paths.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { app, node, onWebNodes, route, threeNodes } from '../controllers/routes/stores.ts';
import { memoryMesh, resource } from '../support/memory-mesh.ts';
import { openLab } from './lab.ts';

const AWKWARD = [
  '{env.HOME}',
  '{file./etc/passwd}',
  '{',
  '}',
  '\\',
  '"',
  '%',
  '%7',
  '*',
  '$',
  '#',
  '?',
  '..',
  '/',
  'é',
  ' ',
  '\n',
  '-',
  '_',
  'a',
  'Z',
  '0',
];
const awkward = fc.array(fc.constantFrom(...AWKWARD), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
const fields = fc.record({
  label: awkward,
  host: awkward,
  path: awkward,
  email: awkward,
  directory: awkward,
  endpoint: awkward,
});

describe('the configs of the proxy', () => {
  let lab, machine, mesh;

  before(async () => {
    lab = await openLab('caddy');
    machine = await lab.boot('ace', { node: false });
    await machine.addTool('caddy', '/opt/current');
    await machine.run(`mkdir -p "$(dirname ${hostPaths.tlsKey})" ${proxyPaths.state}
      openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out ${hostPaths.tlsKey}`);
    const tls = `${(await machine.run(`openssl pkey -pubout -in ${hostPaths.tlsKey}`)).stdout}\n`;
    const profile = { keys: { tls, wireguard: `${'A'.repeat(43)}=` } };
    const files = { ...threeNodes, ...app('steady', { node: 'hub', reach: 'public' }) };
    mesh = await memoryMesh(files, { profiles: { hub: profile, ace: profile, bee: profile } });
  });
  after(() => lab?.close());

  it('are valid for both versions, and hold no placeholder of a user, whatever text the store has', async () => {
    const property = fc.asyncProperty(fields, async ({ label, host, path, email, directory, endpoint }) => {
      const acme = {
        email: /^[\w%.-]+$/.test(email) ? `${email}@example.org` : undefined,
        directory: `https://acme.example.org/${directory}`,
      };
      const to = { assignment: 'web', endpoint: 'http' };
      await mesh.save({
        'mesh.yaml': resource('Mesh', 'home', { acme, appsDomain: 'apps.example.net' }),
        ...node('bee', { endpoint: `b${endpoint}b.example.org`, publicDomain: 'example.org' }, { role: 'web' }),
        ...app('web', { ...onWebNodes, reach: 'public', container: { health: { http: `/${path}`, port: 80 } } }),
        ...route('labelled', { to, label }),
        ...route('hosted', { to, hosts: [`h${host}h.example.com`] }),
      });
      expect(mesh.ready(upstreams, 'steady.hub.http').reason).to.equal('Serving');
      for (const on of ['hub', 'ace']) {
        const files = mesh.shapes(on, 'file').filter(({ path }) => /^\/etc\/mesh\/proxy\/[^/]+$/.test(path));
        for (const { path, content } of files) await machine.write(path, mesh.text(content));
        const placeholders = (await machine.read(proxyPaths.config)).match(/\{[^\s{}"]+\}/g) ?? [];
        expect(placeholders.filter((it) => !/^\{http\.(request|matchers)\./.test(it))).to.eql([]);
        await machine.run(
          `for caddy in /usr/bin/caddy /opt/current/caddy; do $caddy validate --config ${proxyPaths.config} || exit; done`,
        );
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 15, endOnFailure: true });
  });
});
