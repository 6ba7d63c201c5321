import { expect } from 'chai';
import { asDot, asMermaid } from '../../../../runtime/cli/describe/graph/drawing.ts';
import { machinesOf } from '../../../../runtime/cli/describe/graph/machines.ts';
import { rejection } from '../../../support/rejection.ts';

describe('drawing a controller', () => {
  it('shows what each state emits and publishes', async () => {
    const [[proxy], [seat]] = await Promise.all(['routes', 'seats'].map(machinesOf));
    expect(asMermaid(proxy))
      .to.include('  serving: serving\n  serving: emits config, service, reload\n  serving: publishes allLoaded\n')
      .and.include('  certifying: keeps its shapes\n');
    expect(asDot(proxy)).to.include('"serving" [label="serving\\nemits config, service, reload\\npublishes allLoaded"');
    expect(asMermaid(seat)).to.include('held: publishes holder').and.not.include('emits');
  });

  it('knows a record by its stored name too', async () => {
    expect(await machinesOf('vault')).to.eql(await machinesOf('identity'));
  });

  it('shows the stages of one that has no machine', async () => {
    const [drawing] = await machinesOf('assignments');
    expect(asDot(drawing))
      .to.include('label="assignments (no state machine)"')
      .and.include('"placement" -> "instance" [label=""]')
      .and.include('"seat" -> "instance" [label="feedback"]');
  });

  it('suggests a name for one that is misspelt', async () => {
    expect((await rejection(machinesOf('rooster'))).fix).to.include('roster');
  });
});
