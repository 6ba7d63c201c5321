import { instances } from '../../resources/records/instance.ts';
import { claimants, claimedKeys, type Seat, seats } from '../../resources/records/seat.ts';
import { machineStage } from '../../resources/sdk/machine.ts';
import { refusal, rivals, type Scope } from './holder.ts';
import { type Facts, machine } from './machine.ts';

export const seatStage = machineStage<Seat>({
  writes: seats,
  reads: [instances],
  sources: [{ type: instances, keys: (key, view) => claimedKeys(view.get(instances, key)) }],
  machine,
  reconcile(key, { view, previous }) {
    const [name = '', node] = key.split('.');
    const holder = previous?.value?.holder;
    const scope: Scope = { name, node, claimants: view.find(claimants, key), holder, events: [] };
    const state = machine.settle(previous?.state, () => observe(scope), scope);
    const emitted = machine.emit(state, scope);
    return { emitted, conditions: emitted.value && refusal(emitted.value, rivals(scope)[0]), events: scope.events };
  },
});

function observe(scope: Scope): Facts {
  const others = rivals(scope).length;
  return { holderStays: scope.claimants.length > others, wanted: others > 0 };
}
