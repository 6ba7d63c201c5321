import { expect } from 'chai';
import { caddy, node, route } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { ask, startProgram, underLoad, web } from './web.ts';

describe('rollouts', () => {
  let lab, mesh, ace;
  const containers = async () =>
    (await ace.run('docker ps -a --format {{.Names}} --filter name=_web_')).stdout.split('\n');
  const load = (work) => underLoad(ace, [ace.address, 'web.ace.internal', 'echo.ace.internal'], work);
  const described = async (name) => (await mesh.cli('describe', 'assignment', name, { reject: false })).stdout;
  const versionsIn = ({ 'socket echo': _, ...got }) =>
    Object.keys(got).map((answer) => answer.replace(/^200 (.*) on ace$/, '$1'));

  async function rollOut(version) {
    await mesh.save(web('web', { node: 'ace', version }));
    await mesh.ready('assignment/web');
  }

  before(async () => {
    lab = await openLab('rollouts');
    ace = await lab.boot('ace', { runtime: 'docker' });
    await ace.loadImage('busybox', 'busybox:one', 'busybox:broken');
    await startProgram(ace, 'echo', '5000');
    const store = {
      ...node('ace', { endpoint: ace.address, ingress: { mode: 'edge' }, adopted: false }),
      ...caddy,
      ...web('web', { node: 'ace', version: 'v0' }),
      ...route('echo', { to: { node: 'ace', port: 5000 } }),
    };
    mesh = await startMesh(lab, { store, on: ace });
    await mesh.join(ace);
    await mesh.ready();
  });
  after(() => lab?.close());

  it("lose no request in ten, and leave another route's WebSocket open", async () => {
    const versions = Array.from({ length: 11 }, (_, index) => `v${index}`);
    const got = await load(async () => {
      for (const version of versions.slice(1)) await rollOut(version);
    });
    expect(versionsIn(got)).to.have.members(versions);
    expect(got).to.include({ 'socket echo': 1 });
    expect(await containers()).to.have.length(1);
  });

  it('send a broken release no request, go back, and show its last lines', async () => {
    await rollOut('good');
    const before = await containers();
    const got = await load(async () => {
      await mesh.save(web('web', { node: 'ace', version: 'broken' }));
      await eventually(
        async () =>
          expect(await described('web'))
            .to.include('RolledBack')
            .and.include('cannot find its tables'),
        { timeout: 60_000 },
      );
      await eventually(async () => expect(await containers()).to.eql(before));
    });
    expect(versionsIn(got)).to.eql(['good']);
  });

  it('lose no request when the control plane is killed in each of their states', async () => {
    await rollOut('good');
    const pointers = async () => (await ace.run('ls /etc/mesh/proxy/upstreams/web.ace.http')).stdout;
    // Each is what the machine shows first in that state.
    const signs = {
      starting: 'test "$(docker ps -aq --filter name=_web_ | wc -l)" = 2',
      switching: 'ls /etc/mesh/proxy/upstreams/web.ace.http | grep -qvxF "$OLD"',
      draining: "pgrep -f 'net/tc[p]'",
    };
    const got = await load(async () => {
      for (const [version, sign] of Object.entries(signs)) {
        const kill = `until ${sign}; do sleep 0.01; done; kill -9 $PLANE`;
        const processes = JSON.parse((await mesh.cli('ps', '-o', 'json')).stdout);
        const env = { OLD: await pointers(), PLANE: processes.map(({ pid }) => pid).join(' ') };
        await Promise.all([ace.run(kill, { env, timeout: 60_000 }), mesh.save(web('web', { node: 'ace', version }))]);
        await mesh.stop('SIGKILL');
        expect(await containers()).to.have.length(2);
        await mesh.start();
        await mesh.ready('assignment/web');
        expect(await containers()).to.have.length(1);
      }
    });
    expect(versionsIn(got)).to.have.members(['good', ...Object.keys(signs)]);
  });

  it('stop a container with data first, and bring it back when its successor is broken', async () => {
    const db = (version) =>
      web('db', {
        node: 'ace',
        version,
        container: { image: `busybox:${version}`, data: { files: { path: '/data' } } },
      });
    await mesh.save(db('one'));
    await mesh.ready('assignment/db');
    const since = (await ace.run('date +%s.%N')).stdout;
    const got = await underLoad(ace, [ace.address, 'db.ace.internal'], async () => {
      await mesh.save(db('broken'));
      await eventually(async () => expect(await described('db')).to.include('RolledBack'), { timeout: 60_000 });
      await eventually(async () =>
        expect((await ask(ace, ace.address, 'db.ace.internal', '-k')).body).to.equal('one on ace'),
      );
    });
    expect(Object.keys(got).join()).not.to.include('broken');
    const events = `docker events --since ${since} --until "$(date +%s.%N)" --filter container=mesh_db_app --filter event=start --filter event=die --format {{.Action}}`;
    expect((await ace.run(events)).stdout.split('\n')).to.eql(['die', 'start', 'die', 'start']);
  });

  it('leave routes that come back after a power cut, with no control plane', async () => {
    await rollOut('last');
    await mesh.stop();
    await ace.off();
    await ace.on();
    await eventually(
      async () => expect((await ask(ace, ace.address, 'web.ace.internal', '-k')).body).to.equal('last on ace'),
      { timeout: 60_000 },
    );
  });
});
