import { expect } from 'chai';
import { notReady, ready } from '../../../resources/sdk/conditions.ts';
import { machineStage, setupMachine } from '../../../resources/sdk/machine.ts';
import { faultsOf } from '../../support/walk.ts';

const [wire, bulb, meter] = ['wire', 'bulb', 'meter'].map((id) => ({ id }));
const { createMachine } = setupMachine({
  guards: {
    on: ({ on }) => on,
    off: ({ on }) => !on,
    never: ({ on }) => on && !on,
    counted: ({ counted }) => counted,
    scrapped: ({ scrapped }) => scrapped,
  },
  actions: { count: (scope, from) => scope.entered.push(from) },
  emitters: { wire: () => [wire], bulb: () => ({ ace: [bulb], hub: [meter] }) },
  values: { size: (_scope, shapes) => ({ size: shapes.length }) },
  conditions: { lit: (_scope, _shapes, { size }) => ready('Lit', `${size} shapes`) },
});
const lamp = createMachine({
  id: 'lamp',
  initial: 'dark',
  formerly: { glowing: 'lit' },
  states: {
    dark: { emits: 'unchanged', on: { scrapped: 'gone', on: 'warming' } },
    warming: { entry: 'count', emits: [], on: { counted: 'lit' } },
    lit: { emits: ['wire', 'bulb'], publishes: 'size', ready: 'lit', on: { off: 'dark' } },
    gone: { emits: 'gone' },
  },
});
const scope = { node: 'ace' };
const stepOf = (step) => machineStage({ writes: { name: 'lamp' }, machine: lamp, reconcile: () => step }).reconcile();
const machineOf = (states) => createMachine({ id: 'odd', initial: 'a', states });

describe('a machine that emits', () => {
  it('gives its stage the shapes, the value and the condition of the state that it rests in', () => {
    expect(stepOf({ emitted: lamp.step('dark', { on: true, counted: true }, scope) })).to.eql({
      state: 'lit',
      shapes: { ace: [wire, bulb], hub: [meter] },
      value: { size: 3 },
      conditions: [ready('Lit', '3 shapes')],
    });
  });

  it('tells no shapes from unchanged ones, and from a record that goes', () => {
    const [none, unchanged, gone] = ['warming', 'dark', 'gone'].map((it) => stepOf({ emitted: lamp.emit(it, scope) }));
    expect([none.shapes, unchanged.shapes, gone]).to.eql([{}, undefined, 'gone']);
  });

  it("lets the stage add conditions, and override the state's Ready", () => {
    const [warning, refusal] = [{ type: 'Dim' }, notReady('Refused', 'no')];
    const conditionsWith = (it) => stepOf({ emitted: lamp.emit('lit', scope), conditions: [it] }).conditions;
    expect(conditionsWith(warning)).to.eql([ready('Lit', '3 shapes'), warning]);
    expect(conditionsWith(refusal)).to.eql([refusal]);
  });

  it('is the only source of shapes and state', () => {
    const emitted = lamp.emit('lit', scope);
    const foreign = machineOf({ a: { emits: ['wire'] } }).emit('a', scope);
    const steps = [
      { shapes: {} },
      { state: 'lit' },
      { emitted, shapes: { ace: [] } },
      { emitted: foreign },
      { emitted: { ...emitted, shapes: { ace: [] } } },
    ];
    for (const step of steps) expect(() => stepOf(step)).to.throw('that its machine did not emit');
    expect(() => emitted.shapes.ace.push(meter)).to.throw(TypeError);
    expect(() => stepOf({ emitted, value: {} })).to.throw('a value beside that of lit');
  });

  it('refuses a state that does not say what it emits, or names what is not there', () => {
    expect(() => machineOf({ a: {} })).to.throw('the state a of the odd machine does not say what it emits');
    expect(() => machineOf({ a: { emits: ['plug'] } })).to.throw('names plug, which is not in emitters');
  });

  it('opens a stored state under its new name, and an unknown one at the start', () => {
    const stored = ['lit', 'glowing', 'removing', 'constructor', undefined];
    expect(stored.map((it) => lamp.open(it))).to.eql(['lit', 'lit', 'dark', 'dark', 'dark']);
  });

  it('takes the facts anew after an entry action, and does not enter a state that it passes through', () => {
    const settle = (counted) => {
      const entered = [];
      return [lamp.settle('dark', () => ({ on: true, counted: counted || entered.length > 0 }), { entered }), entered];
    };
    expect([settle(false), settle(true)]).to.eql([
      ['lit', ['dark']],
      ['lit', []],
    ]);
  });
});

describe('walking a machine', () => {
  const faults = (a, b = {}) => faultsOf(machineOf({ a: { emits: [], on: a }, b: { emits: [], on: b } }).logic);

  it('finds a state that no facts reach, a transition that others hide, and facts that never let it rest', () => {
    expect(faultsOf(lamp.logic)).to.eql([]);
    expect(faults({ never: 'b' })).to.eql(['no facts take never from a', 'no facts reach b']);
    expect(faults({ on: 'b', off: 'b', counted: 'b' })).to.eql(['no facts take counted from a']);
    expect(faults({ on: 'b' }, { counted: 'a' })).to.include('the odd machine goes round: a, b');
  });
});
