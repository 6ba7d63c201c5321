import { expect } from 'chai';
import { loadControllers } from '../../runtime/plane/reconcile/controllers.ts';
import { faultsOf } from '../support/walk.ts';

const controllers = await loadControllers();
const stages = controllers.flatMap((it) => it.stages).filter(({ machine }) => machine);

/** The states that the first release stored. Other stages and users' scripts read these names. */
const released = {
  node: 'invited linked disconnected leaving left',
  seat: 'held',
  proxy: 'certifying loading serving failing',
  vault: 'kept closing purging',
  release: 'unmet bound lingering leaving',
  install: 'waiting preparing installing building migrating starting installed suspended removing',
  grant: 'dormant granting granted revoking',
  backend:
    'waiting queued halted fetching closing starting switching draining running rolledBack failed withdrawing emptying stopped',
};

describe("the controllers' machines", () => {
  for (const { writes, machine } of stages) {
    it(`${writes.title}: some facts reach each state and take each transition, and none send it round`, () => {
      expect(faultsOf(machine)).to.eql([]);
    });
  }

  it('are kept by each controller that has a life cycle to remember', () => {
    const keeping = controllers.filter(({ stages }) => stages.some(({ machine }) => machine)).map(({ name }) => name);
    expect(keeping).to.include.members([
      'roster',
      'seats',
      'routes',
      'provisions',
      'installs',
      'containers',
      'resolver',
    ]);
  });

  it('still have the states that stored records name', () => {
    for (const [record, states] of Object.entries(released)) {
      const { machine } = stages.find(({ writes }) => writes.name === record);
      expect(Object.keys(machine.states), record).to.include.members(states.split(' '));
    }
  });
});
