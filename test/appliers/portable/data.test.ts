import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { useHosts } from './real-host.ts';

const HOME = '/var/lib/mesh/data/db';
const directory = (path, more) => ({ id: `directory:${path}`, type: 'directory', path, keep: true, ...more });
const files = directory(`${HOME}/files`, { initial: true });
const disk = directory('/mnt/disk', { existing: true });
const home = (data = {}, paths = [files.path]) => directory(HOME, { data: { copy: 'ace/0/0', paths, ...data } });

describe("the identity of a host's data", () => {
  const newHost = useHosts();
  const says = (host, pattern) =>
    eventually(() => expect(`${host.report(home()).reason} ${host.report(home()).message}`).to.match(pattern));
  async function withData(folder = files) {
    const host = newHost({ 'mnt/disk/row': '1' });
    await host.declare(home({}, [folder.path]), folder);
    writeFileSync(host.path(`${folder.path}/row`), '1');
    await host.engine.sweep();
    await host.engine.rest();
    return host;
  }

  it('is kept out of the directories that containers mount', async () => {
    const host = await withData();
    expect(readdirSync(host.path(files.path))).to.eql(['row']);
    expect(host.report(home())).to.deep.nested.include({ state: 'ready', 'facts.marked': true });
  });

  for (const lose of [HOME, files.path]) {
    it(`misses ${lose} with no word from the control plane, also after a reboot, until it is back`, async () => {
      const host = await withData();
      renameSync(host.path(lose), host.path('/away'));
      await says(host, /DataMissing has none: \S+files is gone/);
      await host.boot();
      await says(host, /DataMissing/);
      expect(existsSync(host.path(lose))).to.equal(false);
      cpSync(host.path('/away'), host.path(lose), { recursive: true });
      await host.engine.sweep();
      await eventually(() => expect([home(), files].map((it) => host.report(it).state)).to.eql(['ready', 'ready']));
    });
  }

  for (const folder of [files, disk]) {
    it(`takes no empty directory for ${folder.path}, but lets its user empty it`, async () => {
      const host = await withData(folder);
      rmSync(host.path(`${folder.path}/row`));
      await host.boot();
      expect(host.report(home()).state).to.equal('ready');
      host.engine.stop();
      renameSync(host.path(folder.path), host.path('/away'));
      mkdirSync(host.path(folder.path));
      await host.boot();
      await says(host, /is empty/);
    });
  }

  for (const expected of ['marked', 'present']) {
    it(`makes nothing on a reinstalled machine where it was ${expected}, until a new copy is declared`, async () => {
      const host = newHost();
      await host.declare(files, home({ expect: expected }));
      await says(host, /DataMissing/);
      expect([host.report(files).state, existsSync(host.path(HOME))]).to.eql(['waiting', false]);
      await host.declare(files, home({ copy: 'ace/0/1' }));
      expect(host.report(files).state).to.equal('ready');
    });
  }

  it("finds the operator's own disk after a reinstall, and data from before it had a mark", async () => {
    const host = newHost({ 'mnt/disk/row': '1' });
    await host.declare(disk, home({ expect: 'marked' }, [disk.path]));
    expect(host.report(home()).state).to.equal('ready');
    const old = newHost({ [`${files.path.slice(1)}/row`]: '1' });
    await old.declare(files, home({ expect: 'present' }));
    expect(old.report(home()).facts.marked).to.equal(true);
  });

  it('tells another copy from its own', async () => {
    const [there, host] = [await withData(), newHost()];
    cpSync(there.path(HOME), host.path(HOME), { recursive: true });
    await host.declare(files, home({ copy: 'bee/0/0', expect: 'marked' }));
    await says(host, /holds another copy, begun on ace/);
  });

  it("begins with the first thing that a module's program writes", async () => {
    const host = newHost();
    await host.declare(home({}, []));
    expect([host.report(home()).facts.marked, readdirSync(host.path(HOME))]).to.eql([undefined, []]);
    writeFileSync(host.path(`${HOME}/state`), '1');
    await eventually(() => expect(host.report(home()).facts.marked).to.equal(true));
  });
});
