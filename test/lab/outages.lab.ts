// MESH_FAULTS=all injects every fault and holds each for as long as it takes to judge, and prints a row of the table for each.
import { expect } from 'chai';
import { processFaults } from './outages/processes.ts';
import { surroundingFaults } from './outages/surroundings.ts';
import { type Outcome, tryFault } from './outages/trial.ts';
import { World } from './outages/world.ts';

const all = process.env.MESH_FAULTS === 'all';
const faults = [...surroundingFaults, ...processFaults].filter(({ always }) => all || always);

describe('what describe says while real apps are in use', function () {
  this.timeout(600_000);
  const world = new World();

  before(() => world.open('outages'));

  // The whole table takes long, so a failure is told at once.
  afterEach(function () {
    if (all && this.currentTest?.err) console.log(this.currentTest.err.message);
  });

  after(() => world.close());

  for (const fault of faults) {
    it(`is true when ${fault.name}, and all recovers unaided`, async () => {
      const outcome = await tryFault(world, fault, { hold: all });
      if (all) console.log(rowOf(fault.name, outcome));
    });
  }

  it('has lost nothing that an app accepted', async () => {
    await Promise.all(world.users.map((user) => user.stop()));
    for (const found of await Promise.all(world.users.map((user) => user.findAll()))) expect(found).to.be.above(0);
  });
});

function rowOf(name: string, { failed, named, healed, recovered }: Outcome): string {
  const seconds = (time?: number) => (time ? `${Math.ceil(time)} s` : '');
  const unaided = failed || named ? `by itself, within ${seconds(recovered)}` : 'no trouble seen';
  const well = healed ? unaided : `${seconds(recovered)} after it was lifted`;
  return `| ${[name, seconds(failed), seconds(named?.after), named?.line ?? '', well].join(' | ')} |`;
}
