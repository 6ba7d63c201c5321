import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { prepareFolder } from '../../../runtime/demo/folder.ts';
import { eventually } from '../../support/eventually.ts';
import { scratch } from '../../support/folder.ts';
import { cliPath } from '../../support/plane.ts';

describe('the demo', function () {
  this.timeout(180_000);
  const example = join(import.meta.dirname, '../../../fixtures/demo');
  const prepared = (folder) =>
    prepareFolder({ cli: cliPath, example, folder }).then(
      () => 'prepared',
      ({ message }) => message,
    );

  it('runs until all is ready, follows the edit that it suggests, and ends on Ctrl-C', async () => {
    const folder = join(scratch(), "it's a demo");
    const demo = execa(process.execPath, [join(dirname(cliPath), 'demo.cjs'), folder], { all: true, reject: false });
    let said = '';
    let pids;
    demo.all.on('data', (text) => (said += text));
    try {
      await eventually(() => expect(said).to.include('Ctrl-C ends the demo'), { timeout: 150_000 });
      expect(said).to.include('all is ready (3/3 nodes').and.include('store/assignments.yaml');
      const file = join(folder, 'store/assignments.yaml');
      writeFileSync(file, readFileSync(file, 'utf8').replace('GREETING: Hello', 'GREETING: Ahoy'));
      await execa(join(folder, 'mesh'), ['wait', '--all']);
      expect(readFileSync(join(folder, 'machines/ace/etc/motd'), 'utf8')).to.match(/^Ahoy from ace\.internal/);
      expect(await prepared(folder)).to.include('already running');
      pids = readFileSync(`/proc/${demo.pid}/task/${demo.pid}/children`, 'utf8').trim().split(' ');
    } finally {
      demo.kill('SIGINT');
    }
    expect((await demo).exitCode, said).to.equal(0);
    expect(pids.map((pid) => existsSync(`/proc/${pid}`))).to.eql([false, false, false, false]);
    expect(await prepared(folder)).to.equal('prepared');
    expect(existsSync(join(folder, 'state'))).to.equal(false);
    expect(readFileSync(join(folder, 'store.previous/assignments.yaml'), 'utf8')).to.include('Ahoy');
  });

  it('leaves a folder alone that is not its own', async () => {
    expect(await prepared(scratch({ 'state/mine': '' }))).to.include('something other than a demo');
  });
});
