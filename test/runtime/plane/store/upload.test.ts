import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { scanOnce } from '../../../../runtime/plane/store/load.ts';
import { packStore, unpackStore } from '../../../../runtime/plane/store/upload.ts';
import { scratch } from '../../../support/folder.ts';
import { moduleOf, script } from '../../../support/modules.ts';
import { resource } from '../../../support/plane.ts';
import { rejection } from '../../../support/rejection.ts';

describe('a store that is uploaded', () => {
  const ace = { 'ace.yaml': resource('Node', 'ace') };
  const sent = (lines, limit?) => unpackStore('draft', Readable.from([Buffer.from(lines)]), limit);

  it('arrives as it would be read in place, with its mistakes', async () => {
    const files = { ...ace, ...moduleOf('app', {}, { 'jobs/gc': script('true') }), ...moduleOf('leaky', {}) };
    const store = scratch({ ...files, 'broken.yaml': 'a: [', '.git/config': 'private' });
    chmodSync(join(store, 'modules/app/jobs/gc'), 0o755);
    symlinkSync('nowhere', join(store, 'dangling.yaml'));
    symlinkSync('../../ace.yaml', join(store, 'modules/leaky/outside'));
    const { units } = await unpackStore(store, packStore(store));
    expect(units).to.eql(scanOnce(store));
    const troubled = [...units.values()].filter(({ problems }) => problems.length > 0).map(({ path }) => path);
    expect(troubled).to.have.members(['broken.yaml', 'dangling.yaml', 'modules/leaky']);
    expect(await text(packStore(store))).not.to.include('.git');
  });

  it('is refused when it is cut short, too large, or no store', async () => {
    const whole = await text(packStore(scratch(ace)));
    const [first] = whole.split('\n');
    expect((await rejection(sent(`${first}\n`))).message).to.include('cut short');
    expect((await rejection(sent(whole, 20))).code).to.equal('TOO_LARGE');
    for (const lines of [whole.replace('ace.yaml', '../ace.yaml'), `${first}\n${whole}`, `nonsense\n${whole}`])
      expect((await rejection(sent(lines))).code).to.equal('BAD_INPUT');
  });
});
