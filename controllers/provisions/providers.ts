import { roundOf } from '../../resources/copies.ts';
import { instanceKey } from '../../resources/records/instance.ts';
import type { ReleasedBinding } from '../../resources/records/release.ts';
import { holderOf } from '../../resources/records/seat.ts';
import { type Binding, databaseOf, userOf, appIdentities } from '../../resources/records/identity.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { epochOf } from './bindings.ts';
import { addressOf } from './reach.ts';
import { inAssignment, own, type Subject, subjectOf, ReleaseError, errorOf } from './subject.ts';

export function boundProvider(
  view: View,
  consumer: Subject,
  provision: string,
): { binding: Binding; provider: Subject } {
  const unmet = own(view.get(appIdentities, consumer.id)?.unmet ?? {}, provision);
  if (unmet) throw errorOf(unmet);
  const { binding, key } = currentBinding(view, consumer, provision);
  const provider = key === undefined ? undefined : subjectOf(view, key);
  if (binding && provider) return { binding, provider };
  throw new ReleaseError('Binding', `${provision} has no provider yet.`, {
    waitsFor: { type: appIdentities.name, key: consumer.id },
  });
}

export function releasedBindings(view: View, consumer: Subject): Record<string, ReleasedBinding> {
  const released = (provision: string): ReleasedBinding => {
    const { binding, provider } = boundProvider(view, consumer, provision);
    return {
      provider: provider.key,
      providerId: provider.id,
      epoch: epochOf(view, provider.id),
      dataRound: roundOf(view.get(appIdentities, provider.id), provider.node),
      granted: provider.module.features.provisioner.grant,
      ...addressOf(view, consumer, provider, provision),
      database: databaseOf(binding),
      user: userOf(binding),
      password: { sealed: binding.password.sealed },
    };
  };
  return Object.fromEntries(Object.keys(consumer.module.spec.requires).map((name) => [name, released(name)]));
}

/** The instances that must be up before this one. */
export function predecessorsOf(view: View, subject: Subject): string[] {
  const providers = Object.keys(subject.module.spec.requires).map((name) => currentBinding(view, subject, name).key);
  const registry = subject.module.features.images.length > 0 ? holderOf(view, 'mesh-registry')?.instance : undefined;
  const all = [...subject.dependsOn, ...providers, registry];
  return [...new Set(all.filter((key): key is string => key !== undefined && key !== subject.key))].sort();
}

/** Also for one that only leads into a cycle: nothing that it waits for would ever come up. */
export function refuseCycle(view: View, subject: Subject): void {
  const cleared = new Set<string>();
  const visit = (current: Subject, trail: Subject[]): void => {
    const start = trail.findIndex(({ key }) => key === current.key);
    if (start >= 0) {
      const cycle = [...trail.slice(start), current].map(({ assignment }) => assignment).join(' -> ');
      throw new ReleaseError('Cycle', `What ${subject.assignment} requires and depends on makes a cycle: ${cycle}.`, {
        fix: 'Remove one of these requirements, or name another provider under `providers`.',
        at: inAssignment(subject, 'module'),
      });
    }
    if (cleared.has(current.key)) return;
    for (const key of predecessorsOf(view, current)) {
      const next = subjectOf(view, key);
      if (next) visit(next, [...trail, current]);
    }
    cleared.add(current.key);
  };
  visit(subject, []);
}

function currentBinding(view: View, consumer: Subject, provision: string): { binding?: Binding; key?: string } {
  const binding = view.get(appIdentities, consumer.id)?.bindings.find((it) => it.current && it.provision === provision);
  const node = binding && own(binding.nodes, consumer.node);
  return { binding, key: node && instanceKey(binding.provider, node) };
}
