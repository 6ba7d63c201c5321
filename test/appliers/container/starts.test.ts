import { setTimeout as pause } from 'node:timers/promises';
import { expect } from 'chai';
import sinon from 'sinon';
import { Starts } from '../../../appliers/container/starts.ts';

describe('read-backs while containers start', () => {
  afterEach(() => sinon.restore());

  it('do not wait for a single start', () => {
    const starts = new Starts();
    void starts.add(() => pause(1));
    expect(starts.lull()).to.equal(undefined);
  });

  for (const [behaviour, lengths, waited] of [
    ['wait for the last of several', [100, 300], 300],
    ['are not held up by starts that hang', [1e6, 1e6], 1500],
  ] as const) {
    it(behaviour, async () => {
      const clock = sinon.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
      const starts = new Starts();
      for (const length of lengths) void starts.add(() => new Promise((resolve) => setTimeout(resolve, length)));
      const over = starts.lull()!.then(() => clock.now);
      await clock.tickAsync(2000);
      expect(await over).to.equal(waited);
    });
  }
});
