// Needs no machine, but runs with the lab because installing from git fetches the build's packages.
import { cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { scratch } from '../support/folder.ts';
import { Plane } from '../support/plane.ts';

const checkout = resolve(import.meta.dirname, '../..');

const sources = {
  async 'a tarball'() {
    const folder = scratch();
    const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: checkout });
    return join(folder, stdout.trim().split('\n').at(-1));
  },
  'a git URL': async () =>
    `git+file://${checkout}#${(await execa('git', ['rev-parse', 'HEAD'], { cwd: checkout })).stdout}`,
};

describe('the npm package', () => {
  let plane;
  afterEach(() => plane?.close());

  for (const [name, source] of Object.entries(sources)) {
    it(`installs from ${name}, and then does the job`, async () => {
      const home = scratch({ 'package.json': '{}' });
      await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source()], { cwd: home });
      plane = new Plane({}, { program: join(home, 'node_modules/.bin/mesh') });
      cpSync(join(checkout, 'fixtures/demo'), plane.store, { recursive: true });
      await plane.start();
      const nodes = (await plane.get('nodes')).items.map(({ metadata }) => metadata.name);
      for (const node of nodes) await plane.join(node);
      await plane.ready();
      expect(readFileSync(plane.root(nodes[0], 'etc/motd'), 'utf8')).to.include(nodes[0]);
      expect((await plane.get('module', 'dnsmasq')).spec.claims).to.deep.equal(['mesh-resolver']);
    });
  }
});
