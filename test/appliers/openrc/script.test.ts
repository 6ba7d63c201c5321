import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { trimLogs } from '../../../appliers/openrc/logs.ts';
import { renderEnvironment, renderRunner, renderScript } from '../../../appliers/openrc/script.ts';
import { run } from '../../../appliers/program.ts';
import { awkwardText } from '../../support/awkward.ts';
import { scratch, writeFiles } from '../../support/folder.ts';

describe('an OpenRC service', () => {
  it('hands awkward text through a real shell unchanged', async () => {
    const folder = scratch();
    const paths = { runner: join(folder, 'runner'), environment: join(folder, 'env'), log: '/log/a' };
    const words = fc.sample(awkwardText, { numRuns: 200, seed: 1 });
    const service = {
      description: words.join(''),
      command: ['sh', '-c', 'printf "%s\\0" "$ALL" "$@"', 'sh', ...words],
      env: { ALL: { plain: words.join('') } },
    };
    const script = renderScript(service, paths);
    writeFiles(folder, { runner: renderRunner(service, paths), env: renderEnvironment(service), script });
    expect((await run(['sh', paths.runner, 'start'])).stdout.split('\0')).to.eql([words.join(''), ...words, '']);
    expect(await run(['sh', join(folder, 'script')])).to.include({ code: 0, stdout: '', stderr: '' });
  });

  it('keeps the end of a log that has grown too long', async () => {
    const folder = scratch({ 'long.log': '0123456789', 'short.log': '012' });
    await trimLogs(folder, 4);
    const texts = ['long.log', 'long.log.1', 'short.log'].map((name) => readFileSync(join(folder, name), 'utf8'));
    expect(texts).to.eql(['', '6789', '012']);
  });
});
