import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { platformOf } from '../../../runtime/packaging/binary.ts';
import { writeExecutable } from '../../../runtime/packaging/build.ts';
import { alpinePackage } from '../../../runtime/packaging/packages.ts';
import { scratch } from '../../support/folder.ts';

describe('the product as one file', function () {
  this.timeout(60_000);

  it('writes and validates a starter store from the modules that it carries, and copies itself exactly', async () => {
    const folder = scratch();
    const file = join(folder, 'mesh');
    await writeExecutable(file, { portable: true });
    const mesh = (...args) =>
      execa(file, args, { env: { MESH_STORE: join(folder, 'store'), MESH_STATE: join(folder, 'state') } });
    await mesh('init');
    await Promise.all([mesh('validate'), mesh('executable', '--portable', `${file}.copy`)]);
    expect(readFileSync(`${file}.copy`).equals(readFileSync(file))).to.equal(true);
  });

  it('refuses a Node that is missing, no program, or cannot hold an application', async () => {
    const folder = scratch({ text: 'words' });
    const causes = {
      '/no/node': 'There is no',
      [join(folder, 'text')]: 'not a Linux program',
      '/bin/sh': 'cannot hold',
    };
    for (const [node, cause] of Object.entries(causes)) {
      expect(await writeExecutable(join(folder, 'mesh'), { node }).catch(({ message }) => message)).to.contain(cause);
    }
  });

  it("reads a program's architecture as uname names it", async () => {
    expect(platformOf(process.execPath).arch).to.equal((await execa('uname', ['-m'])).stdout);
  });

  it('makes an Alpine package that tar reads across its two streams', async () => {
    const [, input] = await alpinePackage({
      program: Buffer.from('program'),
      licence: '',
      arch: '',
      time: 1,
      small: false,
    });
    const tar = async (path) => (await execa('tar', ['-xzOf', '-', path], { input })).stdout;
    expect(await tar('.PKGINFO')).to.contain('depend = nodejs');
    expect(await tar('usr/bin/mesh')).to.equal('program');
  });
});
