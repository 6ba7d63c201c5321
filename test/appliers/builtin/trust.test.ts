import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { builtinText } from '../../../appliers/builtin/content.ts';
import { scratch } from '../../support/folder.ts';

describe("the trust store's script", () => {
  it('adds a certificate to the store that a family names, and finds it there only then', () => {
    const folder = scratch();
    const [anchors, bundle, root] = ['anchors', 'bundle.pem', 'root.crt'].map((name) => join(folder, name));
    const trustStore = { anchors, bundle, update: `cat ${anchors}/* >${bundle}` };
    // Its search for dead links stays out of this computer's own store.
    const script = builtinText({ builtin: 'trust' }, { trustStore }).replace('/etc/ssl/certs', folder);
    const run = (...args) => spawnSync('sh', ['-c', script, 'trust', ...args]).status;
    writeFileSync(root, '-a line\n');
    expect(run('has', '-a line')).not.to.equal(0);
    expect([run('add', root), run('has', '-a line'), run('has', 'another')]).to.eql([0, 0, 1]);
    writeFileSync(join(anchors, 'theirs.crt'), 'another\n');
    expect([run('remove'), run('has', '-a line'), run('has', 'another')]).to.eql([0, 1, 0]);
    expect(existsSync(join(anchors, 'meshwright.crt'))).to.equal(false);
  });

  it('is refused on an OS of no known family', () => {
    expect(() => builtinText({ builtin: 'trust' }, undefined)).to.throw('where its OS keeps root certificates');
  });
});
