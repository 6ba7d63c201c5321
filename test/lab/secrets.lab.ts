import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Decrypter } from 'age-encryption';
import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { assigned, moduleOf, script } from '../support/modules.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';

const lenient = { reject: false };
const TOKEN = `  MARKfirstLine4711 "double" 'single' $HOME \${X} \`id\` \\n %i é☃\n\tMARKsecondLine0815\r\n{{ env }}\\\n\n`;
const LOGIN = `MARKregistry2342:"é'$HOME\\`;
const image = '127.0.0.1:5000/private:1';

const variables = ['TOKEN', 'KEY', 'PASSWORD'];
const keep = (folder) => variables.map((name) => `printf %s "$${name}" >${folder}/${name}`).join('; ');
const blurt = 'echo blurted; printf "%s\\n" "$TOKEN" "$KEY" "$PASSWORD"; printf "%s " $TOKEN >&2';
const given = {
  env: { TOKEN: { secret: 'token' }, KEY: { generate: { bytes: 16 } } },
  requires: { 'postgres-database': { env: { PASSWORD: 'password' } } },
};
const app = moduleOf(
  'app',
  {
    ...given,
    containers: {
      app: {
        image,
        init: true,
        command: ['sh', '-c', `${keep('/data')}; ${blurt}; exec sleep infinity`],
        data: { seen: { path: '/data' } },
      },
    },
    jobs: { inside: { container: 'app' }, outside: {} },
  },
  {
    'daemon/run': script(`${keep('.')}; ${blurt}; exec sleep infinity`),
    'jobs/inside': script(`${blurt}; exit 3`),
    'jobs/outside': script(`${blurt}; exit 3`),
    'files/etc/app/token.liquid': '{{ env.TOKEN }}',
    'files/etc/app/large.liquid': `${'# filler\n'.repeat(5000)}key={{ env.KEY }}\n`,
    'config/app/etc/token.liquid': '{{ env.TOKEN }}',
  },
);

/** Each fails in a way of its own, with the secrets of `app` at hand. */
const failing = {
  crashing: [{ containers: { app: { image: 'busybox:1', command: ['sh', '-c', `${blurt}; exit 1`] } } }],
  unhealthy: [
    {
      containers: {
        app: { image: 'busybox:1', init: true, command: ['sleep', 'infinity'], health: { command: `${blurt}; false` } },
      },
    },
  ],
  daemon: [{}, { 'daemon/run': script(`${blurt}; exit 1`) }],
  migration: [{}, { 'migrations/001-fails': script(`${blurt}; exit 1`) }],
  job: [{ jobs: { often: { schedule: '*/3 * * * * *' } } }, { 'jobs/often': script(`${blurt}; exit 1`) }],
  template: [{}, { 'files/etc/broken.liquid': '{{ node.values[env.TOKEN] }}' }],
};

describe('marked secrets', () => {
  let lab, ace, mesh, sampler, secrets;

  /** The marks as they are, which is also how JSON has them, and in hex and at each alignment of base64. */
  function expectNoneIn(text, where) {
    const marks = [...`${TOKEN} ${LOGIN}`.match(/MARK\w+/g), secrets.KEY, secrets.PASSWORD];
    const aligned = (mark) => [0, 1, 2].map((shift) => btoa(mark.slice(shift)).slice(0, -4));
    for (const form of marks.flatMap((mark) => [mark, Buffer.from(mark).toString('hex'), ...aligned(mark)])) {
      const at = text.indexOf(form);
      expect(at, `${where} has ${text.slice(Math.max(at - 300, 0), at + 100)}`).to.equal(-1);
    }
  }

  async function said(...words) {
    const { stdout, stderr } = await mesh.cli(...words, lenient);
    expectNoneIn(stdout + stderr, `mesh ${words.join(' ')}`);
    return stdout + stderr;
  }

  async function startRegistry() {
    const hash = await ace.run(['perl', '-e', 'print crypt(<STDIN>, q($2b$04$abcdefghijklmnopqrstuu))'], {
      input: LOGIN,
    });
    await ace.write('/srv/auth/users', `me:${hash.stdout}\n`);
    const auth = Buffer.from(`me:${LOGIN}`).toString('base64');
    await ace.write('/tmp/login/config.json', JSON.stringify({ auths: { '127.0.0.1:5000': { auth } } }));
    const settings = ['=htpasswd', '_HTPASSWD_REALM=lab', '_HTPASSWD_PATH=/auth/users'].map(
      (it) => `-e REGISTRY_AUTH${it}`,
    );
    await ace.run(
      `docker run -d --network host -v /srv/auth:/auth ${settings.join(' ')} registry:2 && docker tag busybox:1 ${image}`,
    );
    await eventually(() => ace.run(`docker --config /tmp/login push ${image}`), { timeout: 60_000, interval: 300 });
    await ace.run(`docker rmi ${image} && rm -r /tmp/login`);
  }

  before(async () => {
    lab = await openLab('secrets');
    ace = await lab.boot('ace', { runtime: 'docker' });
    await Promise.all(['busybox', 'registry', 'postgres'].map((name) => ace.loadImage(name)));
    await startRegistry();
    await ace.copy(join(import.meta.dirname, 'programs/arguments.mjs'), '/srv/arguments.mjs');
    sampler = ace.spawn(['node', '/srv/arguments.mjs']);
    await ace.write(
      '/etc/systemd/system/mesh-host.service.d/log.conf',
      '[Service]\nEnvironment=MESH_LOG_LEVEL=debug\n',
    );
    await ace.write('/usr/local/sbin/mesh', script('MESH_LOG_LEVEL=debug exec /usr/local/bin/mesh "$@"'));
    mesh = await startMesh(lab, { on: ace, store: { 'ace.yaml': resource('Node', 'ace') } });
    await mesh.cli('secret', 'set', 'token', { input: TOKEN });
    await mesh.cli('secret', 'set', 'login', { input: LOGIN });
    await mesh.save({
      'mesh.yaml': resource('Mesh', 'home', { registries: { '127.0.0.1:5000': { username: 'me', secret: 'login' } } }),
      ...assigned('postgres', { endpoints: { sql: { reach: 'public' } } }),
      ...app,
      ...assigned('app'),
    });
    await mesh.join(ace);
    await mesh.ready();
    const get = async (name) => (await mesh.cli('secret', 'get', `app/${name}`)).stdout;
    secrets = { TOKEN, KEY: await get('KEY'), PASSWORD: await get('PASSWORD') };
    expect(secrets.KEY + secrets.PASSWORD).to.match(/^[0-9a-f]{80}$/);
  });

  after(() => lab?.close());

  it('reach a container from a private registry, a daemon and files, byte for byte', async () => {
    for (const folder of ['/var/lib/mesh/data/app/seen', '/var/lib/mesh/data/app']) {
      for (const name of variables)
        await eventually(async () => expect(await ace.read(`${folder}/${name}`)).to.equal(secrets[name]));
    }
    expect(await ace.read('/etc/app/token')).to.equal(TOKEN);
    await mesh.cli('exec', 'app', '--', 'cmp', '/etc/token', '/data/TOKEN');
    await ace.run('MESH_STORE=/srv/store MESH_STATE=/srv/state mesh secret get token | cmp - /etc/app/token');
  });

  it('are in nothing that is said of programs that print them and fail', async () => {
    const env = { TOKEN: { secret: 'token' } };
    for (const [name, [spec, files]] of Object.entries(failing)) {
      await mesh.save({ ...moduleOf(name, { env, ...spec }, files), ...assigned(name) });
    }
    for (const name of ['crashing', 'daemon', 'migration', 'unhealthy']) {
      const shown = async () =>
        expect((await mesh.cli('describe', 'assignment', name, lenient)).stdout).to.include('[redacted]');
      await eventually(shown, { timeout: 120_000, interval: 500 });
      await said('describe', 'assignment', name);
    }
    expect(await said('describe', 'assignment', 'template')).to.include('broken.liquid');
    await eventually(async () => expect((await mesh.cli('logs', 'job/often')).stdout).to.include('[redacted]'));
    await said('logs', 'job/often');
    await said('describe', 'assignment', 'job');
    // What `mesh run` prints is the caller's, as with `mesh exec`. Nothing may keep it.
    for (const job of ['app/inside', 'app/outside']) {
      expect((await mesh.cli('run', job, lenient)).stdout).to.include(secrets.KEY);
    }
    for (const name of ['app', 'daemon']) expect(await said('logs', name)).to.include('blurted');
    await said('wait', '--all', '--timeout', '1s');
  });

  it('are in the output of no command that looks at the mesh', async () => {
    await ace.run('cp -r /srv/store /srv/draft && echo changed >>/srv/draft/modules/app/files/etc/app/token.liquid');
    await mesh.cli('secret', 'set', 'token', '--store', '/srv/draft', { input: `${TOKEN}more` });
    expect(await said('diff', '/srv/draft')).to.include('/etc/app/token');
    expect(await said('render', 'ace', '-o', 'json')).to.include('TOKEN');
    const lines = `describe, describe node ace, describe assignment app, describe secret token, describe module app, render ace,
      describe release app.ace, describe vault app, describe declaration ace, describe report ace, events, validate,
      get assignments -o json, get secrets -o yaml, get nodes -o json, logs node/ace, logs postgres, graph, ps`;
    for (const line of lines.split(/,\s+/)) expect(await said(...line.split(' ')), line).not.to.equal('');
  });

  it("are in no file of the store or the control plane's state, nor in a backup once it is opened", async () => {
    await mesh.cli('backup', '/srv/mesh.backup');
    const decrypter = new Decrypter();
    decrypter.addIdentity((await mesh.cli('recovery-key')).stdout);
    const opened = gunzipSync(await decrypter.decrypt(readFileSync(join(ace.root, '/srv/mesh.backup')))).toString();
    expect(opened).to.include('vault/app.json');
    expectNoneIn(opened, 'the backup');
    await mesh.stop();
    const files = ['/srv/store', '/srv/state']
      .flatMap((folder) => readdirSync(join(ace.root, folder), { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
    expect(files).to.have.length.above(100);
    for (const file of files) expectNoneIn(readFileSync(file, 'latin1'), file);
  });

  it('are in no log of the control plane, the host or the runtime', async () => {
    const journal = (await ace.run('journalctl --all --no-pager --unit mesh-host --unit docker --unit containerd'))
      .stdout;
    expect(journal).to.include('host started');
    expect(mesh.log()).to.include('node joined');
    expectNoneIn(journal, 'the journal');
    expectNoneIn(mesh.log(), "the control plane's log");
  });

  it('are in no command line', async () => {
    expect(sampler.log())
      .to.match(/docker .*pull/)
      .and.to.match(/docker (create|run) .*--env/);
    expectNoneIn(sampler.log(), 'a command line');
  });

  it('are in no file of the node that another user can read', async () => {
    const marks = ['MARKfirst', 'MARKregistry', secrets.KEY, secrets.PASSWORD].join('\n');
    const search = 'grep -rlsFf - /etc /var/lib/mesh /var/log /tmp --exclude-dir=data';
    const found = async (as) => (await ace.run(`${as} ${search}`, { ...lenient, input: marks })).stdout;
    expect(await found('')).to.include('/etc/app/token');
    expect(await found('setpriv --reuid nobody --regid nogroup --clear-groups')).to.equal('');
  });
});
