import { digestOfBytes } from '../../resources/digest.ts';
import { instanceKey } from '../../resources/records/instance.ts';
import { type Binding, type AppIdentity, appIdentities } from '../../resources/records/identity.ts';
import type { Context, View } from '../../resources/sdk/stage.ts';
import { choose } from './candidates.ts';
import { addressOf } from './reach.ts';
import { generated } from './secrets.ts';
import { inAssignment, own, type Subject, subjectsOf, ReleaseError } from './subject.ts';

const PASSWORD_BYTES = 24;
/** With its prefix, a user's name stays within the 32 characters that MySQL allows. */
const LONGEST_NAME = 26;

/** All instances of an id share one provider for each requirement, as they share their secrets. */
export function bindingsOf(
  context: Context<AppIdentity>,
  subjects: Subject[],
  had: Binding[],
): Pick<AppIdentity, 'bindings' | 'unmet'> {
  let bindings = had;
  const unmet: AppIdentity['unmet'] = {};
  for (const provision of new Set(subjects.flatMap(({ module }) => Object.keys(module.spec.requires)))) {
    const consumers = subjects.filter(({ module }) => Object.hasOwn(module.spec.requires, provision));
    try {
      const bound = bind(context, consumers, provision, bindings);
      const same = (it: Binding): boolean => it.provision === provision && it.providerId === bound.providerId;
      bindings = bindings.map((it) => (same(it) ? bound : it.provision === provision ? { ...it, current: false } : it));
      if (!bindings.some(same)) bindings.push(bound);
    } catch (error) {
      if (!(error instanceof ReleaseError)) throw error;
      unmet[provision] = error.condition;
    }
  }
  return { bindings, unmet };
}

export function epochOf(view: View, id: string): number {
  return view.get(appIdentities, id)?.epoch ?? 0;
}

function bind(context: Context<AppIdentity>, consumers: Subject[], provision: string, all: Binding[]): Binding {
  const { view } = context;
  const { id } = consumers[0]!;
  const standing = all.find((it) => it.provision === provision && it.current);
  const providers = providersOf(view, consumers, provision, standing);
  const { id: providerId, assignment: provider } = providers[0]!;
  const had = all.find((it) => it.provision === provision && it.providerId === providerId);
  const [nodes, used] = [{ ...had?.nodes }, { ...had?.used }];
  for (const consumer of consumers) {
    const preferred = [own(nodes, consumer.node), consumer.node, ...Object.values(nodes)];
    const chosen = preferred.map((node) => providers.find((it) => it.node === node)).find(Boolean) ?? providers[0]!;
    // A provider that could never be used must not become the lasting one.
    if (!had?.current) addressOf(view, consumer, chosen, provision);
    nodes[consumer.node] = chosen.node;
    if (chosen.module.features.provisioner.grant) used[chosen.node] = epochOf(view, providerId);
  }
  const password = generated(context, id, provision, PASSWORD_BYTES, had?.password);
  const generation = (had?.generation ?? 0) + (password === had?.password ? 0 : 1);
  const name = had?.name ?? nameOf(all.some((it) => it.providerId === providerId) ? `${id}.${provision}` : id);
  return { provision, current: true, provider, providerId, nodes, used, name, generation, password };
}

function providersOf(view: View, consumers: Subject[], provision: string, standing: Binding | undefined): Subject[] {
  const consumer = consumers[0]!;
  const providing = (id: string): Subject[] =>
    subjectsOf(view, id).filter(({ module }) => Object.hasOwn(module.spec.provides, provision));
  if (standing && !own(consumer.providers, provision)) {
    const found = providing(standing.providerId);
    if (found.length > 0) return found;
    const message = `${consumer.assignment} is bound to ${standing.provider} for ${provision}, which no longer provides it.`;
    throw new ReleaseError('ProviderGone', message, {
      fix: `Put ${standing.provider} back, or name another under \`providers\`. The data does not move with it.`,
      at: inAssignment(consumer, 'providers'),
    });
  }
  const { id, assignment, nodes } = choose(view, consumers, provision);
  const found = providing(id);
  const missing = nodes.filter((node) => !found.some((it) => it.node === node));
  // Its instance beside a consumer is the one to have, and a first binding can still wait for that.
  const beside = missing.find((node) => !standing && consumers.some((it) => it.node === node));
  const awaited = found.length === 0 ? missing[0] : beside;
  if (!awaited) return found;
  throw new ReleaseError(
    'WaitingForProvider',
    `${consumer.assignment} waits for ${assignment}, which is not admitted on ${awaited}.`,
    {
      waitsFor: { type: 'instance', key: instanceKey(assignment, awaited) },
    },
  );
}

/** Only a name that ends in a digest has two underscores in a row, so no plain name can meet one. */
function nameOf(text: string): string {
  const plain = text.replace(/[.-]/g, '_');
  if (plain.length <= LONGEST_NAME && !/\.|--/.test(text)) return plain;
  return `${plain.slice(0, LONGEST_NAME - 10)}__${digestOfBytes(text).slice(0, 8)}`;
}
