import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { assigned, moduleOf, script } from '../support/modules.ts';
import { openLab } from './lab.ts';
import { folders, startMesh } from './mesh.ts';
import { offerDebian } from './packages.ts';

const lenient = { reject: false };
const idle = { init: true, entrypoint: ['sleep', 'infinity'], stopGracePeriod: '1s' };

const notes = (files = {}) =>
  moduleOf(
    'notes',
    {
      env: { SECRET_KEY: { generate: { bytes: 16 } } },
      requires: {
        'postgres-database': {
          env: { PGHOST: 'host', PGPORT: 'port', PGUSER: 'user', PGPASSWORD: 'password', PGDATABASE: 'database' },
        },
      },
      containers: {
        app: { image: 'postgres:17', ...idle, trustMesh: true, certificate: true, data: { files: { path: '/data' } } },
      },
      migrations: { container: 'app' },
      jobs: { count: { container: 'app' } },
    },
    {
      'migrations/postgres-database/001-table': script(
        `psql -c 'CREATE TABLE IF NOT EXISTS notes (text text)' -c "INSERT INTO notes VALUES ('$MESH_ID')"`,
      ),
      'migrations/001-files': script('echo 001 >>/data/migrated'),
      'jobs/count': script("psql -Atc 'SELECT count(*) FROM notes'"),
      'config/app/etc/notes.conf.liquid': 'key={{ env.SECRET_KEY }}\n',
      ...files,
    },
  );

const site = (text) =>
  moduleOf(
    'site',
    { containers: { web: { build: 'web', ...idle } } },
    { 'images/web/Dockerfile': 'FROM docker.io/library/busybox:1\nCOPY page /page\n', 'images/web/page': text },
  );

describe('modules on real machines', () => {
  let lab, hub, ace, mesh;
  const inside = async (name, ...command) => (await mesh.cli('exec', name, '--', ...command)).stdout.trim();
  const sql = (name, query) => inside(name, 'psql', '-Atc', query);
  const superuser = (query) => inside('postgres', 'psql', '-U', 'postgres', '-Atc', query);
  const secret = async (name) => (await mesh.cli('secret', 'get', name)).stdout;
  const running = async () =>
    (await hub.run(['docker', 'ps', '--format', '{{.Names}} {{.ID}}'])).stdout
      .split('\n')
      .filter((it) => it.startsWith('mesh_'))
      .sort();
  const note = (name) => assigned(name, { module: 'notes', node: 'hub' });

  before(async () => {
    lab = await openLab('modules');
    [hub, ace] = await Promise.all([lab.boot('hub'), lab.boot('ace', { runtime: 'podman' })]);
    const load = (machine, ...names) => Promise.all(names.map((name) => machine.loadImage(name)));
    await Promise.all([offerDebian(hub, ['docker.io']), load(ace, 'busybox', 'postgres')]);
    const nodes = [hub, ace].map(({ name, address }) => [
      `${name}.yaml`,
      resource('Node', name, { endpoint: address }),
    ]);
    mesh = await startMesh(lab, {
      store: { ...Object.fromEntries(nodes), ...assigned('runtime', { nodes: 'all' }) },
      on: hub,
    });
    await Promise.all([mesh.join(hub), mesh.join(ace)]);
    await mesh.ready('assignment/runtime');
    await load(hub, 'busybox', 'postgres', 'registry');
    await mesh.save({
      ...notes(),
      ...note('one'),
      ...note('two'),
      ...assigned('postgres', { node: 'hub', holds: ['mesh-store'] }),
    });
    await mesh.ready('assignment/one', 'assignment/two');
  });

  after(() => lab?.close());

  it('installs Docker where there is no runtime, and leaves it when the assignment goes', async () => {
    expect((await ace.run('command -v docker', lenient)).stdout).to.equal('');
    await mesh.save({ 'runtime.yaml': null });
    await mesh.deleted('assignment/runtime');
    expect(await running()).to.have.length(3);
  });

  it("gives a command a terminal of the caller's size", async () => {
    const line = `stty cols 99 rows 33; mesh exec one -- sh -c 'stty size; exit 5'`;
    const { stdout, exitCode } = await hub.run(['script', '-qec', line, '/dev/null'], { env: folders, reject: false });
    expect(stdout).to.contain('33 99');
    expect(exitCode).to.equal(5);
  });

  it("gives a container a certificate that its OpenSSL verifies by the mesh's root", async () => {
    expect(
      await inside('one', 'openssl', 'verify', '-verify_hostname', 'hub.internal', '/.mesh/tls/cert.pem'),
    ).to.match(/: OK$/);
  });

  it("gives two apps a database each, migrated once, and neither can read the other's", async () => {
    expect([await sql('one', 'SELECT * FROM notes'), await sql('two', 'SELECT * FROM notes')]).to.deep.equal([
      'one',
      'two',
    ]);
    expect(await inside('one', 'cat', '/data/migrated')).to.equal('001');
    const trespass = await mesh.cli('exec', 'one', '--', 'psql', '-d', 'db_two', '-c', 'SELECT * FROM notes', lenient);
    expect(trespass.stderr).to.contain('permission denied for database "db_two"');
    expect(trespass.exitCode).to.equal(2);
    expect((await mesh.cli('run', 'one/count')).stdout.trim()).to.equal('1');
    expect(await inside('one', 'cat', '/etc/notes.conf')).to.equal(`key=${await secret('one/SECRET_KEY')}`);
  });

  it('rotates a password, leaves both apps working, and shuts the old one out', async () => {
    const [before, old] = [await running(), await secret('one/PGPASSWORD')];
    await mesh.cli('secret', 'rotate', 'one/postgres-database');
    await mesh.ready('assignment/one');
    expect(await secret('one/PGPASSWORD')).not.to.equal(old);
    await sql('one', 'ALTER TABLE notes ADD COLUMN at date');
    expect([await sql('one', 'SELECT text FROM notes'), await sql('two', 'SELECT text FROM notes')]).to.deep.equal([
      'one',
      'two',
    ]);
    await eventually(async () => {
      const { stderr } = await mesh.cli(
        'exec',
        'one',
        '--',
        'env',
        'PGUSER=u1_one',
        `PGPASSWORD=${old}`,
        'psql',
        '-c',
        '',
        lenient,
      );
      expect(stderr).to.contain('authentication failed');
    });
    const others = (names) => names.filter((it) => !it.startsWith('mesh_one_'));
    expect(others(await running())).to.deep.equal(others(before));
  });

  it('runs a second PostgreSQL as a plain database, and refuses it alone as a second holder', async () => {
    const before = await running();
    await mesh.save(assigned('second', { module: 'postgres' }));
    await mesh.ready('assignment/second');
    await mesh.save(assigned('second', { module: 'postgres', holds: ['mesh-store'] }));
    await eventually(async () =>
      expect((await mesh.cli('describe', 'assignment', 'second', lenient)).stdout).to.contain('postgres holds it'),
    );
    await mesh.ready('assignment/postgres', 'assignment/one', 'assignment/two');
    expect(await running()).to.deep.equal(before);
    await mesh.save(assigned('second', { module: 'postgres' }));
  });

  it("makes a rotated superuser's password count", async () => {
    await mesh.cli('secret', 'rotate', 'second');
    await mesh.ready('assignment/second');
    expect(
      await inside(
        'second',
        'sh',
        '-c',
        'PGPASSWORD=$POSTGRES_PASSWORD psql -h db.second.mesh -U postgres -Atc "SELECT 1"',
      ),
    ).to.equal('1');
    await mesh.save({ 'second.yaml': null });
  });

  it('finds the same data and secrets when an assignment is put back, and none after a purge', async () => {
    const before = await inside('two', 'printenv', 'SECRET_KEY', 'PGPASSWORD');
    await mesh.save({ 'two.yaml': null });
    await mesh.deleted('assignment/two');
    expect(await superuser("SELECT rolcanlogin FROM pg_roles WHERE rolname = 'u1_two'")).to.equal('f');
    await mesh.save(note('two'));
    await mesh.ready('assignment/two');
    expect(await inside('two', 'printenv', 'SECRET_KEY', 'PGPASSWORD')).to.equal(before);
    expect([await sql('two', 'SELECT * FROM notes'), await inside('two', 'cat', '/data/migrated')]).to.deep.equal([
      'two',
      '001',
    ]);

    expect((await mesh.cli('purge', 'two', '--yes', lenient)).stderr).to.contain('the assignment two uses it');
    await mesh.save({ 'two.yaml': null });
    expect((await mesh.cli('purge', 'two', lenient)).stderr).to.contain('Nothing was deleted');
    await mesh.cli('purge', 'two', '--yes');
    expect(
      await superuser(
        "SELECT datname FROM pg_database WHERE datname ~ '^db_' UNION SELECT rolname FROM pg_roles WHERE rolname ~ 'two'",
      ),
    ).to.equal('db_one');
    expect((await hub.run('ls /var/lib/mesh/data /var/lib/mesh/modules /var/lib/mesh/config')).stdout).not.to.contain(
      'two',
    );
    expect((await mesh.cli('secret', 'get', 'two/SECRET_KEY', lenient)).exitCode).to.equal(1);
  });

  it('stops a container for a new migration of its data', async () => {
    await inside('one', 'sh', '-c', 'flock /data/lock sleep infinity >/dev/null 2>&1 &');
    await mesh.save(
      notes({ 'migrations/002-alone': script("flock --nonblock /data/lock sh -c 'echo 002 >>/data/migrated'") }),
    );
    await mesh.ready('assignment/one');
    expect(await inside('one', 'cat', '/data/migrated')).to.equal('001\n002');
  });

  it('runs a daemon, and a capability for the operator and for the node that it admits', async () => {
    const folder = {
      'daemon/run': script('echo "$GREETING from $(id -un)" | tee greeting; exec sleep infinity'),
      'capabilities/greet': script('echo "$GREETING $1 $(cat) ${MESH_CALLER:-operator}"; exit 3'),
    };
    await mesh.save({
      ...moduleOf(
        'greeter',
        { env: { GREETING: 'hello' }, daemon: { user: 'nobody' }, capabilities: { greet: { from: ['ace'] } } },
        folder,
      ),
      ...assigned('greeter', { node: 'hub' }),
    });
    await mesh.ready('assignment/greeter');
    const given = { input: 'there', reject: false };
    const calls = [
      mesh.cli('call', 'greeter/greet', 'you', given),
      ace.run(['mesh', 'call', '--node', 'hub', 'greeter/greet', 'you'], given),
    ];
    expect((await Promise.all(calls)).map(({ stdout, exitCode }) => `${stdout.trim()} ${exitCode}`)).to.deep.equal([
      'hello you there operator 3',
      'hello you there ace 3',
    ]);
    expect((await mesh.cli('call', '--as-node', '--node', 'hub', 'greeter/greet', given)).stderr).to.contain(
      'that admits hub',
    );
    expect((await mesh.cli('logs', 'greeter')).stdout).to.contain('hello from nobody');
    expect(await hub.read('/var/lib/mesh/data/greeter/greeting')).to.contain('hello');
  });

  it('builds an image on each node, then once into the registry, and runs it by digest on Docker and Podman', async () => {
    const pages = () =>
      Promise.all(
        ['hub', 'ace'].map(
          async (node) => (await mesh.cli('exec', 'site', '--node', node, '--', 'cat', '/page')).stdout,
        ),
      );
    await mesh.save({ ...site('local'), ...assigned('site', { nodes: 'all' }) });
    await mesh.ready('assignment/site');
    expect(await pages()).to.deep.equal(['local', 'local']);
    await mesh.save({
      ...site('published'),
      ...assigned('registry', { node: 'hub', holds: ['mesh-registry'], endpoints: { registry: { reach: 'public' } } }),
    });
    await mesh.ready('assignment/site');
    expect(await pages()).to.deep.equal(['published', 'published']);
    const images = await Promise.all(
      ['hub', 'ace'].map(
        async (node) =>
          JSON.parse((await mesh.cli('render', node, '-o', 'json')).stdout).shapes.find(
            ({ role }) => role === 'site/web',
          ).image,
      ),
    );
    expect(images[0])
      .to.match(/^hub\.internal:5000\/site\/web@sha256:[0-9a-f]{64}$/)
      .and.equal(images[1]);
    await mesh.save({ ...site('from docker'), ...assigned('site', { node: 'hub' }) });
    await mesh.ready('assignment/site');
    expect(await inside('site', 'cat', '/page')).to.equal('from docker');
  });
});
