import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { pathOf } from '../../../appliers/installed.ts';
import { run } from '../../../appliers/program.ts';
import { checkService } from '../../../appliers/services/check.ts';
import { renderUnit } from '../../../appliers/systemd/unit.ts';
import { awkwardText } from '../../support/awkward.ts';
import { scratch } from '../../support/folder.ts';

describe('a systemd unit', () => {
  const command = fc.tuple(
    fc.oneof(
      fc.constant('/bin/true'),
      awkwardText.map((text) => `/${text}`),
    ),
    awkwardText,
    awkwardText,
  );
  const service = fc.record({
    description: awkwardText,
    command,
    reload: command,
    stop: command,
    oneshot: fc.boolean(),
  });

  it('has the same settings whatever text is in them', () => {
    const settings = (unit) => unit.split(/[\r\n]/).map((line) => line.split('=')[0]);
    fc.assert(
      fc.property(service, (one) => {
        const unit = renderUnit({ ...one, description: `a${one.description}` }, '/env');
        const plain = { description: 'a', command: ['a'], reload: ['a'], stop: ['a'], oneshot: one.oneshot };
        expect(settings(unit)).to.eql(settings(renderUnit(plain, '/env')));
        expect(unit).not.to.match(/\\$/m);
      }),
      { seed: 1 },
    );
  });

  (pathOf('systemd-analyze') ? it : it.skip)('passes systemd-analyze with awkward text in it', async () => {
    const units = fc
      .sample(service, { numRuns: 40, seed: 1 })
      .map((one, n) => [`u${n}.service`, renderUnit(one, '/env')]);
    const folder = scratch(Object.fromEntries(units));
    const ran = await run(['systemd-analyze', 'verify', '--man=no', ...units.map(([name]) => join(folder, name))]);
    // Before version 254, systemd ignores these two with a warning.
    const complaints = ran.stderr
      .split('\n')
      .filter((line) => /u\d+\.service/.test(line) && !/Restart(Steps|Max)/.test(line));
    expect([ran.code, complaints]).to.eql([0, []]);
  });

  it('is refused where no quoting would do', () => {
    const bad = [
      { after: ['a b'] },
      { user: 'a\nb' },
      { workingDir: '/a\nb' },
      { env: { 'A-B': '' } },
      { stop: ['\0'] },
    ];
    for (const more of bad) expect(() => checkService({ name: 'a', run: { command: ['a'], ...more } })).to.throw(/not/);
  });
});
