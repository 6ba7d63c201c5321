import { expect } from 'chai';
import { setup } from 'xstate';
import { advance } from '../../../resources/sdk/advance.ts';

const machine = setup({
  guards: { packed: ({ event }) => event.packed, paid: ({ event }) => event.paid },
}).createMachine({
  initial: 'packing',
  states: {
    packing: { on: { observed: { guard: 'packed', target: 'paying' } } },
    paying: { on: { observed: { guard: 'paid', target: 'sent' } } },
    sent: {},
  },
});

describe('stepping a machine', () => {
  it('asks each lazy fact once and only where a guard needs it, also when the step is remembered', () => {
    const cases = [
      [true, false, 'paying', ['packed', 'paid']],
      [false, true, 'packing', ['packed']],
      [true, true, 'sent', ['packed', 'paid']],
    ];
    for (const [packed, paid, state, expected] of [...cases, ...cases]) {
      const asked = [];
      const fact = (name, answer) => () => (asked.push(name), answer);
      expect(advance(machine, 'packing', { packed: fact('packed', packed), paid: fact('paid', paid) })).to.equal(state);
      expect(asked).to.deep.equal(expected);
    }
  });
});
