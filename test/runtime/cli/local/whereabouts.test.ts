import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { describeHere } from '../../../../runtime/cli/describe/here.ts';
import { textOf } from '../../../../runtime/cli/describe/text/lines.ts';
import { isOnlyNode, misplaced } from '../../../../runtime/cli/local/whereabouts.ts';
import { impliedMesh } from '../../../../runtime/plane/main.ts';
import { initStore } from '../../../../runtime/plane/store/init.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { assigned, moduleOf, script } from '../../../support/modules.ts';
import { Plane, resource, startPlane } from '../../../support/plane.ts';

describe('a command that is run away from the store', () => {
  const [before, cwd] = [process.env.XDG_STATE_HOME, process.cwd()];
  const from = (folder, where = {}) => (process.chdir(folder), impliedMesh(where));
  beforeEach(() => void (process.env.XDG_STATE_HOME = scratch()));
  afterEach(() => {
    process.chdir(cwd);
    if (before === undefined) delete process.env.XDG_STATE_HOME;
    else process.env.XDG_STATE_HOME = before;
  });

  it('uses the only mesh that it can mean, and never in the place of another store', async () => {
    const home = scratch();
    const { store, state } = await initStore({ store: join(home, 'mesh') });
    expect(from(store)).to.equal(undefined);
    expect(from(home)).to.eql({ store, state, copy: undefined });
    expect(from(scratch())).to.eql({ store, state });
    expect(from(scratch(), { state })).to.eql({ store, state });
    const unstarted = scratch({ 'nodes/ace.yaml': resource('Node', 'ace') });
    expect([from(unstarted), from(unstarted, { state }), await misplaced({})]).to.eql([
      undefined,
      undefined,
      undefined,
    ]);

    const second = await initStore({ store: join(scratch(), 'other') });
    expect(from(scratch())).to.equal(undefined);
    expect((await misplaced({})).fix)
      .to.include(store)
      .and.include(second.store);
  });

  it('tells a clone from the store, and on another machine says where the control plane is', async () => {
    const { store } = await initStore({ store: scratch(), name: 'home' });
    const env = { STORE: '/srv/mesh', STATE: '/srv/state', PROGRAM: '/usr/bin/mesh' };
    writeFiles(store, { 'c.yaml': resource('Assignment', 'c', { module: 'control-plane', node: 'hub', env }) });
    const clone = join(scratch(), 'clone');
    cpSync(store, clone, { recursive: true });
    const run = (XDG_STATE_HOME, ...words) =>
      new Plane().cli(...words, { cwd: clone, reject: false, env: { MESH_STORE: '', MESH_STATE: '', XDG_STATE_HOME } });
    const [waited, listed, ...elsewhere] = await Promise.all([
      run(process.env.XDG_STATE_HOME, 'wait', '--all'),
      run(process.env.XDG_STATE_HOME, 'ps'),
      ...[['describe'], ['ps'], ['logs', 'web']].map((words) => run(scratch(), ...words)),
    ]);
    expect(waited.stderr).to.include(`is a copy of the store ${store}`);
    expect(listed.stderr).to.include(`Using the mesh of the store ${store}`).and.include('is not running');
    for (const { stderr, exitCode } of elsewhere) {
      expect(stderr).to.include('Its control plane runs on the node hub, on /srv/mesh').and.not.include('`mesh up`');
      expect(exitCode).to.equal(2);
    }
  });

  it('on a node says where the control plane is, and describes the machine without it', async () => {
    const app = moduleOf(
      'app',
      { jobs: { gc: { schedule: '0 3 1 1 *' } } },
      { 'jobs/gc': script('echo full; exit 4') },
    );
    const plane = await startPlane({ 'ace.yaml': resource('Node', 'ace'), ...app, ...assigned('app') });
    const root = plane.root('ace');
    const here = async () => textOf((await describeHere(root)).lines);
    try {
      const host = await plane.join('ace');
      await plane.ready();
      mkdirSync(join(root, 'root'));
      process.chdir(join(root, 'root'));
      expect([isOnlyNode({}, root), isOnlyNode({ state: plane.state }, root)]).to.eql([true, false]);
      expect((await misplaced({}, root)).message).to.include(`the node ace. Its control plane is at ${plane.link}`);
      expect((await plane.cli('describe', '--root', root, '--check')).stdout).to.include('Node ace: all is ready');

      await plane.cli('run', 'app/gc', { reject: false });
      await eventually(async () => {
        const { stdout, exitCode } = await plane.cli('describe', '--check', { reject: false });
        expect([stdout.split('\n')[0], exitCode]).to.eql([
          'Mesh: 1 failing job (1/1 nodes and 1/1 assignments ready)',
          1,
        ]);
      });
      await plane.stop();
      await eventually(async () => expect(await here()).to.match(/exit code 4[^]*control plane at .* does not answer/));
      await host.stop();
      expect(await here()).to.match(/the host is not running[^]*gc +0 3 1 1 \*/);
    } finally {
      await plane.close();
    }
  });
});
