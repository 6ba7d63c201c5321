import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { initStore } from '../../../../runtime/plane/store/init.ts';
import { claimState, locate } from '../../../../runtime/plane/store/locate.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { document, node, together } from './samples.ts';

describe("finding a store's state", () => {
  const [environment, cwd] = [{ ...process.env }, process.cwd()];
  let home;
  beforeEach(() => void (home = join((process.env.XDG_STATE_HOME = scratch()), 'meshwright')));
  afterEach(() => {
    process.chdir(cwd);
    if (environment.XDG_STATE_HOME === undefined) delete process.env.XDG_STATE_HOME;
    else process.env.XDG_STATE_HOME = environment.XDG_STATE_HOME;
  });

  it("goes by the Mesh's name, wherever the Mesh is and even if it is broken", () => {
    const store = scratch({ 'a/b.yml': together(node('ace'), document('Mesh', 'home', '[')) });
    expect(locate({ store })).to.deep.equal({ store, state: join(home, 'home') });
    expect(locate({ store, state: '/srv/state' }).state).to.equal('/srv/state');
  });

  it('stays with its state when the Mesh is emptied, renamed or deleted', async () => {
    const { store, state } = await initStore({ store: scratch(), name: 'home' });
    for (const text of ['', document('Mesh', 'other'), null]) {
      writeFiles(store, { 'mesh.yaml': text });
      expect(locate({ store }).state).to.equal(state);
    }
  });

  it('finds it from a folder inside the store', async () => {
    const { store, state } = await initStore({ store: scratch({ 'apps/a.yaml': node('ace') }) });
    process.chdir(join(store, 'apps'));
    expect(locate({})).to.deep.equal({ store, state });
  });

  it('follows a store that moved, and refuses a copy of one that did not', async () => {
    const { store, state } = await initStore({ store: join(scratch(), 'a') });
    const [copy, moved] = [join(scratch(), 'copy'), join(scratch(), 'moved')];
    cpSync(store, copy, { recursive: true });
    expect(() => locate({ store: copy })).to.throw(`that is ${store}`);
    renameSync(store, moved);
    expect(locate({ store: moved }).state).to.equal(state);
  });

  it('gives no two stores one state', async () => {
    const [first, second] = [scratch({ 'a.yaml': node('ace') }), scratch({ 'a.yaml': node('bee') })];
    await claimState(locate({ store: first }));
    expect(() => locate({ store: second })).to.throw('is not the store of the mesh');
    expect(await claimState({ store: second, state: join(home, 'default') }).catch(String)).to.include(
      `belongs to the store ${first}`,
    );
    const made = [
      await initStore({ store: join(scratch(), 'mesh') }),
      await initStore({ store: join(scratch(), 'mesh') }),
    ];
    expect(made.map(({ name }) => name)).to.deep.equal(['mesh', 'mesh-2']);
  });
});
