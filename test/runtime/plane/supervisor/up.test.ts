import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { declarations } from '../../../../resources/records/declaration.ts';
import { callControl } from '../../../../runtime/protocol/rpc/control.ts';
import { controllerNames } from '../../../../runtime/plane/reconcile/names.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { resource, startPlane } from '../../../support/plane.ts';

const store = {
  'ace.yaml': resource('Node', 'ace'),
  'motd.yaml': resource('Assignment', 'motd', { module: 'motd', node: 'ace' }),
  'motd/module.yaml': resource('Module', 'motd', { env: { SALT: { generate: { bytes: 16 } } } }),
  'motd/files/etc/motd.liquid': 'first {{ env.SALT }}',
};

/** An orphan may stay a zombie where nothing reaps it. */
function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

describe('mesh up', function () {
  this.timeout(120_000);
  let plane;
  const ps = async () =>
    Object.fromEntries((await callControl(plane.state, 'supervisor', 'ps')).map((each) => [each.name, each]));
  const motd = () => readFileSync(plane.root('ace', '/etc/motd'), 'utf8');

  async function refusal(...args) {
    const { exitCode, stderr } = await plane.cli('up', '--packed', '--listen', '127.0.0.1:0', ...args, {
      reject: false,
    });
    expect(exitCode, stderr).to.equal(2);
    expect(stderr).not.to.match(/\n +at /);
    return stderr;
  }

  before(async () => {
    plane = await startPlane(store, { packed: false, args: ['--hung-after', '2'] });
    await plane.join('ace');
    await plane.ready();
  });
  after(() => plane?.close());

  it('runs a process each for the store, the link and every controller, on a private state', async () => {
    const processes = await plane.ps();
    expect(processes.map(({ name }) => name)).to.eql(['store', 'link', ...controllerNames]);
    expect(new Set(processes.map(({ pid }) => pid)).size).to.equal(processes.length);
    for (const each of processes) expect(each).to.include({ state: 'running', restarts: 0 });
    expect(statSync(plane.state).mode & 0o777).to.equal(0o700);
  });

  it('refuses a second on the same state, by whatever path', async () => {
    symlinkSync(plane.state, join(plane.folder, 'alias'));
    expect(await refusal('--state', join(plane.folder, 'alias'))).to.include('already running');
  });

  it('restarts each process alone after kill -9, and changes no machine', async () => {
    const machine = () => [
      openState(plane.state).get(declarations, 'ace').value.declaration,
      ...['/etc/motd', '/etc/hosts'].map((path) => statSync(plane.root('ace', path)).ctimeMs),
    ];
    const before = machine();
    for (const name of Object.keys(await ps())) {
      const { [name]: victim, ...others } = await ps();
      process.kill(victim.pid, 'SIGKILL');
      await eventually(async () =>
        expect((await ps())[name]).to.include({ state: 'running', restarts: 1, lastExit: 'SIGKILL' }),
      );
      const now = await ps();
      for (const { name: other, pid } of Object.values(others)) expect(now[other].pid, other).to.equal(pid);
    }
    await plane.ready();
    expect(machine()).to.eql(before);
  });

  it('replaces a hung controller, and the edit that it held up arrives', async () => {
    const [{ pid }, salt] = [(await ps()).provisions, motd().split(' ')[1]];
    process.kill(pid, 'SIGSTOP');
    plane.save({ 'motd/files/etc/motd.liquid': 'second {{ env.SALT }}' });
    await eventually(() => expect(motd()).to.equal(`second ${salt}`));
    expect((await ps()).provisions).to.include({ restarts: 2, lastExit: 'hung' });
    expect(isAlive(pid)).to.equal(false);
  });

  it('serves metrics of restarts, queues and conditions on loopback', async () => {
    const [{ targets }] = JSON.parse(readFileSync(join(plane.state, 'run/metrics.json'), 'utf8'));
    expect(targets[0]).to.match(/^127\.0\.0\.1:/);
    const text = await (await fetch(`http://${targets[0]}/metrics`)).text();
    expect(text).to.include('\nmesh_process_restarts_total{process="provisions"} 2\n');
    expect(text).to.match(/\nmesh_queue_depth\{stage="instance"\} \d+\n/);
    expect(text).to.include('\nmesh_conditions{record="node",type="Ready",status="True",reason="Linked"} 1\n');
  });

  it('leaves no orphan when it is killed itself, not even a hung one', async () => {
    const processes = await ps();
    process.kill(processes.seats.pid, 'SIGSTOP');
    await plane.stop('SIGKILL');
    await eventually(() => expect(Object.values(processes).filter(({ pid }) => isAlive(pid))).to.eql([]));
    const { exitCode, stderr } = await plane.cli('ps', { reject: false });
    expect([exitCode, stderr.includes('is not running')]).to.eql([2, true]);
  });

  it('starts again after that, packed, and stops cleanly', async () => {
    plane.args = ['--packed'];
    await plane.start();
    const processes = await ps();
    expect(Object.keys(processes)).to.eql(['store', 'link', 'controllers']);
    expect(await plane.stop('SIGINT')).to.include({ exitCode: 0 });
    expect(Object.values(processes).filter(({ pid }) => isAlive(pid))).to.eql([]);
    expect(plane.up.log).not.to.include('"level":"error"');
  });

  describe('refuses to start, and says why, when', () => {
    let copies = 0;
    function copy(...without) {
      const state = join(plane.folder, `copy-${copies++}`);
      cpSync(plane.state, state, { recursive: true, filter: (path) => !path.endsWith('.sock') });
      for (const path of without) rmSync(join(state, path), { recursive: true });
      return state;
    }

    it('the port is taken', async () => {
      const server = createServer().listen(0, '127.0.0.1');
      await once(server, 'listening');
      const said = await refusal('--listen', `127.0.0.1:${server.address().port}`).finally(() => server.close());
      expect(said).to.include('the port is in use');
    });

    it('a record is in a newer format, which it leaves untouched', async () => {
      const state = copy();
      const path = join(state, 'records/instance/motd.ace.json');
      writeFileSync(path, '{"format":2}');
      expect(await refusal('--state', state)).to.include('is in format 2');
      expect(readFileSync(path, 'utf8')).to.equal('{"format":2}');
    });

    it('a mesh that existed has lost a key or its records', async () => {
      const losses = [['keys/identity.json'], ['keys/link.json'], ['records', 'spare']];
      await Promise.all(
        losses.map(async (lost) => {
          const state = copy(...lost);
          expect(await refusal('--state', state)).to.include('Nothing was made anew');
          expect(existsSync(join(state, lost[0]))).to.equal(false);
        }),
      );
    });

    it("the Mesh names a key that is not the state's, or there is no state", async () => {
      plane.save({ 'mesh.yaml': resource('Mesh', 'home', { key: `age1${'q'.repeat(58)}` }) });
      const absent = join(plane.folder, 'absent');
      const [other, none] = await Promise.all([refusal(), refusal('--state', absent)]);
      expect(other).to.include('belongs to the mesh with');
      expect(none).to.include('mesh restore');
      expect(existsSync(absent)).to.equal(false);
    });
  });
});
