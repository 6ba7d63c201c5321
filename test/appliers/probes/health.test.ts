import { expect } from 'chai';
import sinon from 'sinon';
import { ServiceHealth } from '../../../appliers/services/health.ts';

describe("a service's health", () => {
  let clock, health, answers, changed;
  const watch = (hasAnswered = false) => {
    const ask = async () => (answers ? undefined : { reason: 'NoAnswer', message: 'it is mute' });
    health = new ServiceHealth({ socket: '/s' }, hasAnswered, (changed = sinon.spy()), ask);
  };
  /** Whole seconds from now until it is due a restart, which it then gets. */
  async function untilRestart() {
    let seconds = 0;
    for (; !(health.illness?.restartIn <= 0) && seconds < 999; seconds++) await clock.tickAsync(1000);
    void health.started();
    return seconds;
  }
  beforeEach(() => ([clock, answers] = [sinon.useFakeTimers(), true]));
  afterEach(() => (health.stop(), clock.restore()));

  it('is no news while it answers, nor for a miss that passes, and news once for one that lasts', async () => {
    watch();
    await clock.tickAsync(59_000);
    answers = false;
    await clock.tickAsync(3000);
    answers = true;
    await clock.tickAsync(60_000);
    expect([changed.callCount, health.illness]).to.eql([1, undefined]);
    answers = false;
    await clock.tickAsync(600_000);
    expect([changed.callCount, health.illness.cause]).to.eql([2, 'it is mute']);
  });

  it('has it restarted ever less often, and as promptly as at first once it has been well for a while', async () => {
    watch();
    await clock.tickAsync(0);
    answers = false;
    const waits = [];
    for (let restarts = 0; restarts < 7; restarts++) waits.push(await untilRestart());
    expect(waits).to.eql([21, 20, 40, 80, 160, 300, 300]);
    answers = true;
    await clock.tickAsync(120_000);
    expect(health.illness).to.equal(undefined);
    answers = false;
    expect(await untilRestart()).to.be.at.most(21);
  });

  it('has none restarted that never answered, unless it did for an earlier host', async () => {
    answers = false;
    watch();
    await clock.tickAsync(60_000);
    expect(health.illness).to.equal(undefined);
    health.stop();
    watch(true);
    expect(await untilRestart()).to.be.below(20);
  });
});
