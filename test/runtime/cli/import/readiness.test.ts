import { expect } from 'chai';
import { notReady } from '../../../../resources/sdk/conditions.ts';
import { look, untilReady } from '../../../../runtime/cli/import/container/readiness.ts';
import { failure } from '../../../../runtime/protocol/api/errors.ts';
import { rejection } from '../../../support/rejection.ts';

/** An assignment whose control plane gives these answers, one for each wait. */
function answering(...answers) {
  const api = {
    call: async () => ({ failed: false }),
    async *stream() {
      const answer = answers.shift();
      if (answer instanceof Error) throw answer;
      yield { type: 'verdict', verdict: answer };
    },
  };
  return { api, name: 'wiki', node: 'ace' };
}

function verdict(gravity?) {
  const cause = notReady('Conflict', 'port 80 is in use', { fix: 'Free it.' });
  const items = gravity ? [{ trouble: { chain: [], cause, gravity }, affects: [], likewise: [] }] : [];
  return { findings: { items, total: items.length }, blocked: gravity === 'blocked' };
}

describe('waiting for an imported assignment', () => {
  it('gives up, with the cause and the way out, when it is blocked twice in a row', async () => {
    await untilReady(answering(verdict('blocked'), verdict('fault'), verdict('blocked'), verdict()), 60_000);
    const error = await rejection(untilReady(answering(verdict('blocked'), verdict('blocked'), verdict()), 60_000));
    expect(error.message).to.equal('✗ port 80 is in use\n  Fix: Free it.');
  });

  it('does not take a control plane that is down for a refusal', async () => {
    const down = failure('NOT_RUNNING', 'It is not running.', 'Start it.');
    expect(await look(answering(down))).to.eql({ blocked: false, text: 'It is not running.\n  Start it.' });
  });
});
