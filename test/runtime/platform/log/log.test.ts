import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { createLog } from '../../../../runtime/platform/log/log.ts';
import { conceal } from '../../../../runtime/platform/log/redact.ts';
import { linkFixture } from '../../../support/scripted-node.ts';

async function logged(write, isTTY = false) {
  const stream = Object.assign(new PassThrough(), { isTTY });
  write(createLog('link', { stream, level: 'info' }));
  await new Promise(setImmediate);
  return String(stream.read() ?? '');
}

describe('the log', () => {
  it('is JSON away from a terminal, with the text apart from the fields', async () => {
    const text = await logged((log) =>
      log.child({ node: 'ace' }).warn('failed', { error: new Error('why'), message: 'more' }),
    );
    expect(JSON.parse(text)).to.include({
      level: 'warn',
      message: 'failed',
      process: 'link',
      node: 'ace',
      error: 'why',
      detail: 'more',
    });
  });

  it('is one readable line on a terminal, whatever a field holds', async () => {
    const text = await logged((log) => log.info('node linked', { node: 'ace', said: 'a\nb' }), true);
    expect(text).to.match(/link +node linked .*node=.*ace .*"a\\nb"\n$/);
  });

  it('leaves out what is below its level', async () => {
    expect(await logged((log) => log.debug('detail'))).to.equal('');
  });

  it('hides secrets by name, by form and by value', async () => {
    const { token } = linkFixture('join');
    conceal('correct-horse');
    const fields = {
      env: { A: { plain: 'one-secret' } },
      password: 'two-secret',
      line: `join ${token}`,
      error: new Error('correct-horse'),
    };
    const text = await logged((log) => log.info('said AGE-SECRET-KEY-1ABC', fields));
    for (const secret of ['one-secret', 'two-secret', token, 'correct-horse', '1ABC'])
      expect(text).not.to.include(secret);
    expect(text).to.include('join [redacted]');
  });
});
