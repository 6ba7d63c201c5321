import { expect } from 'chai';
import { createActor, SimulatedClock } from 'xstate';
import { processMachine } from '../../../../runtime/plane/supervisor/machine.ts';

describe("a supervised process's machine", () => {
  let clock, actor, done;
  const exit = (hopeless = false) => actor.send({ type: 'exited', hopeless });
  beforeEach(() => {
    [clock, done] = [new SimulatedClock(), []];
    const actions = Object.fromEntries(['spawn', 'terminate', 'kill'].map((name) => [name, () => done.push(name)]));
    actor = createActor(processMachine.provide({ actions }), { clock }).start();
  });

  function backoff() {
    exit();
    let waited = 0;
    for (; actor.getSnapshot().matches('backoff'); waited += 100) clock.increment(100);
    return waited;
  }

  it('waits twice as long after each failure, up to half a minute, and afresh after a steady run', () => {
    expect(Array.from({ length: 11 }, backoff)).to.eql([
      100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000,
    ]);
    actor.send({ type: 'ready' });
    clock.increment(10_000);
    expect(backoff()).to.equal(100);
    expect(actor.getSnapshot().context.restarts).to.equal(12);
  });

  it('does not start again what cannot succeed', () => {
    exit(true);
    clock.increment(60_000);
    expect([actor.getSnapshot().value, done]).to.eql(['failed', ['spawn']]);
  });

  it('kills a process that ignores the request to stop, and starts no other', () => {
    actor.send({ type: 'stop' });
    clock.increment(5000);
    exit();
    expect([actor.getSnapshot().value, done]).to.eql(['stopped', ['spawn', 'terminate', 'kill']]);
  });
});
