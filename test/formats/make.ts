// Runs a mesh on a lab machine and keeps all that it stored, as fixtures that later releases must open.
// Usage, as root: npx tsx test/formats/make.ts fixtures/formats/mesh-3
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { recordTypes } from '../../resources/records/index.ts';
import { openLab } from '../lab/lab.ts';
import { Mesh } from '../lab/mesh.ts';
import { resource } from '../support/memory-mesh.ts';
import { assigned, moduleOf, script } from '../support/modules.ts';

const target = process.argv[2];
if (!target || existsSync(target))
  throw new Error('Name a folder that does not exist. A released fixture never changes.');

const secrets = { KEY: { generate: { bytes: 16 } }, TOKEN: { secret: 'token' } };
const server = { init: true, command: ['httpd', '-f', '-h', '/etc'], health: { tcp: 80 } };
const held = { wireguard: 'mesh-overlay', nftables: 'mesh-filter', dnsmasq: 'mesh-resolver', caddy: 'mesh-proxy' };

// No built-in module here has a container, since a release may change those.
const store = {
  'system.yaml': null,
  'nodes.yaml': null,
  ...Object.assign({}, ...Object.entries(held).map(([name, seat]) => assigned(name, { holds: [seat] }))),
  ...assigned('hub', { holds: ['mesh-hub', 'mesh-ingress'] }),
  ...assigned('authority'),
  'bee.yaml': resource('Node', 'bee', { values: { greeting: 'Grüezi' } }),
  'seat.yaml': resource('Seat', 'library', { scope: 'mesh' }),
  'route.yaml': resource('Route', 'books', { to: { assignment: 'shop', endpoint: 'web' }, label: 'books' }),
  ...moduleOf(
    'shelves',
    {
      claims: ['library'],
      provides: { shelf: { endpoint: 'api' } },
      containers: { store: { image: 'busybox:1', ...server, data: { books: { path: '/data' } } } },
      endpoints: { api: { container: 'store', port: 80 } },
    },
    { 'provisioner/grant': script(), 'provisioner/revoke': script() },
  ),
  ...assigned('shelves', { holds: ['library'], endpoints: { api: { reach: 'mesh', port: 8080 } } }),
  ...moduleOf(
    'shop',
    {
      env: secrets,
      requires: { shelf: { env: { HOST: 'host', USER: 'user', PASSWORD: 'password' } } },
      packages: ['curl'],
      containers: { app: { build: 'app', ...server } },
      endpoints: { web: { container: 'app', port: 80, route: 'shop' } },
    },
    {
      'images/app/Dockerfile': 'FROM docker.io/library/busybox:1\nENV BUILT=yes\nVOLUME /etc/kept\n',
      'config/app/etc/shop.conf.liquid': 'key={{ env.KEY }}\n',
      'migrations/shelf/001-first': script(),
    },
  ),
  ...assigned('shop', { endpoints: { web: { reach: 'public' } } }),
  ...moduleOf(
    'notes',
    { env: secrets },
    {
      'files/etc/motd.liquid': '{{ node.values.greeting }}\n',
      'files/etc/notes/secrets.liquid': '{{ env.KEY }} {{ env.TOKEN }}\n',
      'files/etc/notes/large.liquid':
        '{% for i in (1..9000) %}{{ i }} of a file that is stored by its digest\n{% endfor %}',
      'migrations/001-first': script('echo migrated >>"$MESH_ROOT/etc/notes/migrations"'),
      'hooks/files/after': script('echo hooked >>"$MESH_ROOT/etc/notes/hooks"'),
      'capabilities/greet': script('echo hello'),
    },
  ),
  ...assigned('notes', { node: 'bee' }),
  ...assigned('former', { node: 'bee', module: { env: secrets } }),
};

const lab = await openLab('formats');
const ace = await lab.boot('ace', { runtime: 'docker' });
await Promise.all([ace.loadImage('busybox'), ace.addTool('pebble'), ace.write('/srv/bee/etc/motd', 'The original\n')]);
await ace.run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=pebble \
  -addext subjectAltName=IP:127.0.0.1 -keyout /opt/pebble.key -out /opt/pebble.crt`);
const pebble = { listenAddress: '127.0.0.1:14000', certificate: '/opt/pebble.crt', privateKey: '/opt/pebble.key' };
await ace.write('/opt/pebble.json', JSON.stringify({ pebble }));
ace.spawn('exec pebble -config /opt/pebble.json', {
  env: { PEBBLE_VA_ALWAYS_VALID: '1', PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0' },
});
const acme = { directory: 'https://127.0.0.1:14000/dir', ca: await ace.read('/opt/pebble.crt') };

const mesh = new Mesh(ace, true);
const recoveryKey = (await mesh.cli('init')).stdout;
const [key] = /age1\w+/.exec(await ace.read('/srv/store/mesh.yaml'));
await mesh.cli('secret', 'set', 'token', { input: 'two\nlines, "quoted", $HOME, é' });
await mesh.save({
  ...store,
  '.schema.json': null,
  'mesh.yaml': resource('Mesh', 'home', { key, acme }),
  'ace.yaml': resource('Node', 'ace', {
    endpoint: ace.address,
    publicDomain: 'example.org',
    ingress: { mode: 'edge' },
  }),
});
await mesh.start();
await mesh.join(ace);
const bee = ace.spawn([
  'mesh',
  'host',
  '--root',
  '/srv/bee',
  '--token',
  (await mesh.cli('token', 'create', 'bee')).stdout,
]);
await mesh.ready();
await mesh.cli('secret', 'rotate', 'shop/KEY');
await mesh.save({ 'former.yaml': null });
await mesh.deleted('assignment/former');
await mesh.ready();
await mesh.cli('backup', '/srv/mesh.backup');
await mesh.stop();
await Promise.all([bee.stop(), ace.run('systemctl stop mesh-host')]);

const stored = readdirSync(join(ace.root, '/srv/state/records'));
const missing = recordTypes.map(({ name }) => name).filter((name) => !stored.includes(name));
if (missing.length > 0) throw new Error(`Add to the store what makes these records: ${missing.join(', ')}`);

mkdirSync(target, { recursive: true });
const archives = {
  state: '-C /srv/state .',
  bee: '-C /srv/bee .',
  ace: '-C / var/lib/mesh/host var/lib/mesh/keys var/lib/mesh/data',
};
for (const [name, what] of Object.entries(archives))
  await ace.run(`tar -czf /srv/${name}.tar.gz --exclude=run ${what}`);
for (const name of ['store', 'mesh.backup', ...Object.keys(archives).map((it) => `${it}.tar.gz`)]) {
  cpSync(join(ace.root, '/srv', name), join(target, name), { recursive: true });
}
writeFileSync(join(target, 'recovery.key'), `# A throwaway key, which opens only these fixtures.\n${recoveryKey}\n`);
const labels = await ace.run(
  "docker inspect -f '{{json .Name}}: {{json .Config.Labels}}' $(docker ps -qf label=mesh.mesh)",
);
writeFileSync(
  join(target, 'containers.json'),
  `${JSON.stringify(JSON.parse(`{${labels.stdout.split('\n')}}`), null, 2)}\n`,
);
await lab.close();
process.exit(0);
