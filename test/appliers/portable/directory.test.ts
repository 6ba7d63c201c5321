import * as fs from 'node:fs';
import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { useHosts } from './real-host.ts';

const directory = (path, more = {}) => ({ id: `directory:${path}`, type: 'directory', path, ...more });

describe('a directory', () => {
  const start = useHosts();
  const modeOf = (host, path) => fs.statSync(host.path(path)).mode & 0o777;

  it('is made before its files and removed after them', async () => {
    const host = start();
    await host.declare(
      { id: 'file:/a/b/c', type: 'file', path: '/a/b/c', form: 'whole', content: '' },
      directory('/a/b', { mode: '0750' }),
    );
    expect(modeOf(host, 'a/b')).to.equal(0o750);
    await host.declare();
    expect(fs.readdirSync(host.root)).to.eql([]);
  });

  it('never loses what others put in it, and stays if it was there first', async () => {
    const host = start();
    fs.mkdirSync(host.path('theirs'), 0o700);
    await host.declare(directory('/ours'), directory('/theirs', { mode: '0755' }));
    fs.writeFileSync(host.path('ours/data'), 'data');
    await host.declare();
    expect([host.read('ours/data'), modeOf(host, 'theirs')]).to.eql(['data', 0o700]);
  });

  it("has its mode repaired, unless that is its user's", async () => {
    const host = start();
    await host.declare(directory('/data', { mode: '0750', initial: true }), directory('/fixed', { mode: '0750' }));
    expect(modeOf(host, 'data')).to.equal(0o750);
    for (const path of ['data', 'fixed']) fs.chmodSync(host.path(path), 0o700);
    await eventually(() => expect(modeOf(host, 'fixed')).to.equal(0o750));
    await host.boot();
    expect(modeOf(host, 'data')).to.equal(0o700);
  });

  it("is waited for, and never made, where it is the operator's", async () => {
    const host = start();
    const mount = directory('/mount', { existing: true });
    await host.declare(mount);
    expect([host.report(mount).reason, fs.readdirSync(host.root)]).to.eql(['Missing', []]);
    fs.mkdirSync(host.path('mount'));
    await eventually(() => expect(host.report(mount).state).to.equal('ready'));
    await host.declare();
    expect(fs.readdirSync(host.root)).to.eql(['mount']);
  });
});
