import { expect } from 'chai';
import { createActor, fromCallback, SimulatedClock } from 'xstate';
import { HEARTBEAT } from '../../../resources/link.ts';
import { linkMachine, redialPause } from '../../../runtime/host/link-machine.ts';

describe("the host's link", () => {
  function start() {
    const [clock, dials] = [new SimulatedClock(), []];
    const connection = fromCallback(({ sendBack }) => {
      const dial = { tell: (type) => sendBack({ type }), closed: false };
      dials.push(dial);
      return () => (dial.closed = true);
    });
    createActor(linkMachine.provide({ actors: { connection } }), { clock }).start();
    return { clock, dials };
  }

  it('stays up while it is pinged, and dials again once it is not', () => {
    const { clock, dials } = start();
    ['opened', 'welcomed'].forEach(dials[0].tell);
    for (let beat = 0; beat < 10; beat++) {
      clock.increment(HEARTBEAT);
      dials[0].tell('ping');
    }
    expect(dials[0].closed).to.equal(false);
    clock.increment(3 * HEARTBEAT);
    clock.increment(250);
    expect(dials.map(({ closed }) => closed)).to.eql([true, false]);
  });

  it('gives up a connection that never says welcome', () => {
    const { clock, dials } = start();
    dials[0].tell('opened');
    clock.increment(HEARTBEAT);
    expect(dials[0].closed).to.equal(true);
  });

  it('waits longer the longer it has failed, by a random part, and longest once revoked', () => {
    expect([0, 2, 10, 100].map((attempts) => redialPause({ attempts }, 1))).to.eql([250, 1000, 3000, 15_000]);
    expect([redialPause({ attempts: 10 }, 0), redialPause({ attempts: 0, revoked: true }, 1)]).to.eql([750, 300_000]);
  });
});
