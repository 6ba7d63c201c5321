import { expect } from 'chai';
import { caddy, ingress, node, route } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { assigned, moduleOf, script } from '../support/modules.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { acrossReloads, ask, underLoad, web } from './web.ts';

const lenient = { reject: false };
const patiently = (attempt) => eventually(attempt, { timeout: 120_000, interval: 500 });
const idle = { init: true, stopGracePeriod: '1s' };
const diary = {
  image: 'busybox:1',
  ...idle,
  command: ['sh', '-c', 'echo started >>/data/log; exec sleep infinity'],
  data: { files: { path: '/data' } },
};
const modules = {
  ...moduleOf(
    'notes',
    { containers: { app: diary }, migrations: { container: 'app' } },
    { 'migrations/001-log': script('echo migrated >>/data/log') },
  ),
  ...moduleOf('photos', { containers: { app: diary } }),
  ...moduleOf(
    'shop',
    {
      requires: {
        'postgres-database': {
          env: { PGHOST: 'host', PGUSER: 'user', PGPASSWORD: 'password', PGDATABASE: 'database' },
        },
      },
      containers: { app: { image: 'postgres:17', ...idle, entrypoint: ['sleep', 'infinity'] } },
      migrations: { container: 'app' },
    },
    { 'migrations/postgres-database/001-table': script("psql -c 'CREATE TABLE IF NOT EXISTS orders (id int)'") },
  ),
};
const NOTES = '/var/lib/mesh/data/notes';

describe('data', () => {
  let lab, mesh, hub, ace, bee;
  const described = async (...words) => (await mesh.cli('describe', ...words, lenient)).stdout.replace(/\s+/g, ' ');
  const says = (text, ...words) => patiently(async () => expect(await described(...words)).to.match(text));
  const runs = async (machine, id) => (await machine.run(`docker ps -q --filter name=mesh_${id}_`)).stdout !== '';
  const confirm = () => mesh.cli('confirm', '--yes');
  const site = (on) => web('site', { node: on, version: 'v1' });

  before(async () => {
    lab = await openLab('data');
    [hub, ace, bee] = await Promise.all([
      lab.boot('hub'),
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('bee', { runtime: 'docker' }),
    ]);
    await Promise.all([ace.loadImage('busybox'), bee.loadImage('busybox'), bee.loadImage('postgres')]);
    const nodes = [hub, ace, bee].map(({ name, address }) => node(name, { endpoint: address, adopted: false }));
    const store = {
      ...Object.assign({}, ...nodes),
      ...caddy,
      ...ingress('hub'),
      ...modules,
      ...site('ace'),
      ...route('www', { to: { assignment: 'site', endpoint: 'http' } }),
      ...assigned('notes'),
      ...assigned('postgres', { node: 'bee' }),
      ...assigned('shop', { node: 'bee' }),
    };
    mesh = await startMesh(lab, { store, on: hub });
    mesh.patience = 300;
    await Promise.all([hub, ace, bee].map((machine) => mesh.join(machine)));
    await mesh.ready();
  });
  after(() => lab?.close());

  it('loses no request when an app that has none moves', async () => {
    await patiently(async () => expect((await ask(hub, hub.address, 'www.hub.internal', '-k')).status).to.equal(200));
    const got = await underLoad(hub, [hub.address, 'www.hub.internal'], async () => {
      await mesh.save(site('bee'));
      await mesh.ready('assignment/site');
      await patiently(async () => expect(await runs(ace, 'site')).to.equal(false));
    });
    expect(acrossReloads(got)).to.have.all.keys('200 v1 on ace', '200 v1 on bee');
  });

  it('is missed with no control plane, and its app starts again once it is back', async () => {
    await mesh.stop();
    await ace.run(`mv ${NOTES}/files /root/files`);
    await patiently(async () => expect(await runs(ace, 'notes')).to.equal(false));
    await ace.run('docker rm -f mesh_notes_app && systemctl restart mesh-host');
    await mesh.start();
    await says(/notes had data on ace, and has none: \S+files is gone/);
    expect((await ace.run(`ls ${NOTES}`)).stdout).to.equal('');
    await ace.run(`mv /root/files ${NOTES}/files`);
    await patiently(async () => expect(await runs(ace, 'notes')).to.equal(true));
    await mesh.ready('assignment/notes');
    expect(await ace.read(`${NOTES}/files/log`)).to.match(/^migrated\n(started\n?)+$/);
  });

  it('on a disk that is not mounted after a reboot stops its app, until it is', async () => {
    const mount = 'mkdir -p /mnt/disk && mount -t tmpfs disk /mnt/disk && echo photo >/mnt/disk/photo';
    await ace.run(mount);
    await mesh.save(assigned('photos', { data: { files: { hostPath: '/mnt/disk' } } }));
    await mesh.ready('assignment/photos');
    await ace.off();
    await ace.on();
    await says(/photos had data on ace, and the disk of \/mnt\/disk is not mounted/);
    await patiently(async () => expect(await runs(ace, 'photos')).to.equal(false));
    await ace.run(mount);
    await patiently(() => ace.run('docker exec mesh_photos_app cat /data/photo'));
    await mesh.ready('assignment/photos', 'assignment/notes');
  });

  it('that a move leaves behind is listed, named by the hold on moving back, and purged', async () => {
    await ace.run(`head -c 3000000 /dev/urandom >${NOTES}/files/big`);
    await mesh.save(assigned('notes', { node: 'bee' }));
    await confirm();
    await mesh.ready('assignment/notes');
    expect(await bee.read(`${NOTES}/files/log`)).to.match(/^migrated\nstarted\n?$/);
    await says(/Data left behind notes on ace \S+ 2\.9 MiB, last used/);
    await mesh.save(assigned('notes'));
    await says(/start on the older copy of its data that it left there \(2\.9 MiB, last used/);
    await mesh.save(assigned('notes', { node: 'bee' }));
    expect((await mesh.cli('purge')).stdout).to.match(/notes on ace \(2\.9 MiB, .*left behind/);
    await mesh.cli('purge', 'notes', '--yes');
    expect((await ace.run('ls /var/lib/mesh/data')).stdout).not.to.contain('notes');
    expect(await bee.read(`${NOTES}/files/log`)).to.match(/^migrated\nstarted\n?$/);
  });

  it('holds the apps of a reinstalled machine, and grants and migrates again once it is given up', async () => {
    await bee.remove();
    const fresh = await lab.boot('fresh', { runtime: 'docker' });
    await Promise.all([fresh.loadImage('busybox'), fresh.loadImage('postgres')]);
    await mesh.save(node('bee', { endpoint: fresh.address, adopted: false }));
    const token = (await mesh.cli('token', 'create', 'bee', '--replace')).stdout.trim();
    await fresh.run(['mesh', 'join', token, '--yes'], { timeout: 300_000 });
    await says(/postgres had data on bee, and has none: \S+ is gone\. That includes what it kept for shop/);
    await says(/notes had data on bee, and has none/);
    await patiently(async () => expect(await runs(fresh, 'site')).to.equal(true));
    expect((await fresh.run('ls /var/lib/mesh/data; docker ps -a', lenient)).stdout).not.to.match(
      /_?(postgres_|notes)/,
    );
    await confirm();
    await mesh.ready();
    expect(await fresh.read(`${NOTES}/files/log`)).to.match(/^migrated\nstarted\n?$/);
    const { stdout } = await mesh.cli('exec', 'shop', '--', 'psql', '-Atc', 'SELECT count(*) FROM orders');
    expect(stdout).to.equal('0');
  });
});
