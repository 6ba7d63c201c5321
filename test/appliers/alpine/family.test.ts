import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { apk } from '../../../appliers/alpine/family.ts';
import { pathOf } from '../../../appliers/installed.ts';
import { PackageApplier } from '../../../appliers/packages/applier.ts';
import { realApk } from './real-apk.ts';

const transcripts = join(import.meta.dirname, '../../../fixtures/transcripts');

const repository = [
  { name: 'app', depend: 'lib-2d shared' },
  { name: 'shared' },
  { name: 'lib-2d', version: '2.1_git20240101-r3' },
  { name: 'tool', provides: 'virtual=1.0' },
  { name: 'theirs', depend: 'tool' },
  { name: 'old' },
  { name: 'old', version: '2.0-r0' },
  { name: 'modern', depend: 'old>=2.0' },
  { name: 'rival', depend: '!old' },
  { name: 'late' },
];

async function installAndRemove(runner) {
  let locked = false;
  const applier = new PackageApplier(apk((argv) => runner(argv.slice(argv.indexOf('apk')), { locked })));
  const memories = {};
  const call = (method, ...names) =>
    applier[method](
      names.map((name) => ({
        shape: { id: name, type: 'package', name },
        memory: memories[name],
        remember: async (memory) => void (memories[name] = memory),
        changing: async () => {},
        progress() {},
      })),
    );
  const outcomes = async (...args) =>
    (await call(...args)).map((one) => one.reason ?? one.facts?.readBack ?? one.state);

  expect(await outcomes('ensure', 'app', 'absent', 'tool', '!old', 'old<2', 'x.apk')).to.eql([
    '1.0-r0',
    'NotFound',
    '1.0-r0',
    'BadName',
    'BadName',
    'BadName',
  ]);
  expect(await outcomes('ensure', 'virtual', 'shared')).to.eql(['provided by tool', '1.0-r0']);
  expect(await call('survey', 'app', 'absent', 'virtual')).to.eql(['absent']);

  await runner(['apk', 'add', 'theirs', 'old=1.0-r0']);
  await runner(['apk', 'add', 'old']);
  expect(await outcomes('ensure', 'old', 'modern', 'rival')).to.eql(['1.0-r0', 'WouldDisturb', 'CommandFailed']);

  locked = true;
  expect(await outcomes('ensure', 'late')).to.eql(['Locked']);
  locked = false;
  expect(await outcomes('ensure', 'late')).to.eql(['1.0-r0']);

  const removed = await call('remove', 'app', 'tool', 'old', 'virtual', 'late');
  expect(removed.map(({ state }) => state)).to.eql(Array(5).fill('removed'));
  expect(removed[1].message).to.contain('another package needs it');
  expect((await runner(['apk', 'info'])).stdout.split('\n')).to.have.members(['old', 'shared', 'theirs', 'tool']);
}

describe('packages with apk', () => {
  for (const name of readdirSync(transcripts).filter((file) => file.startsWith('apk-'))) {
    it(`installs and removes only what it should, against ${name}`, async () => {
      const runs = JSON.parse(readFileSync(join(transcripts, name), 'utf8'));
      await installAndRemove(async (argv) => {
        const { command, ...ran } = runs.shift();
        expect(argv.join(' ')).to.equal(command);
        return ran;
      });
      expect(runs).to.eql([]);
    });
  }

  (pathOf('apk') ? it : it.skip)('does the same against the apk on PATH', async () => {
    const real = realApk(repository);
    const runs = [];
    await installAndRemove(async (argv, options) => {
      const { code, stdout, stderr } = await real(argv, options);
      runs.push({ command: argv.join(' '), code, stdout, stderr });
      return { code, stdout, stderr };
    });
    if (!process.env.RECORD) return;
    const [version] = /\d[\d.]+/.exec((await real(['apk', '--version'])).stdout);
    writeFileSync(join(transcripts, `apk-${version}.json`), `${JSON.stringify(runs, null, 2)}\n`);
  });
});
