import { instanceNetwork, privateNetwork, teamAlias, teamNetwork } from '../../resources/names.ts';
import type { Attachment } from '../../resources/shapes/container.ts';
import { addressOn } from './addresses.ts';
import { own, type Subject } from './subject.ts';

/** The networks of a container that has its own, with its names on each. One with a way out comes first. */
export function networksOf(subject: Subject, name: string): Attachment[] {
  const { id, team, joins = [], module } = subject;
  const { containers, networks = {} } = module.spec;
  const on = [...new Set(containers[name]!.networks ?? ['default'])];
  const sharers = sharersOf(subject, name);
  const bare = [...new Set(sharers.flatMap((it) => [it, ...containers[it]!.aliases]))];
  const full = sharers.map((it) => teamAlias(id, it));
  const isExternal = (network: string): boolean => own(networks, network)?.external === true;
  const joined = [...on.filter(isExternal), ...(on.includes('default') ? joins.filter((it) => !isExternal(it)) : [])];
  const teams = new Set([...(on.includes('default') ? [team] : []), ...joined]);
  const bridged = Object.values(containers).filter(({ hostNetwork }) => !hostNetwork);
  const attachments: Attachment[] = [
    ...[...teams].map((it) => ({ name: teamNetwork(it), aliases: joined.includes(it) ? [...full, ...bare] : full })),
    ...(on.includes('default') && (bridged.length > 1 || bare.length > 1)
      ? [{ name: instanceNetwork(id), aliases: bare }]
      : []),
    ...on
      .filter((network) => network !== 'default' && !isExternal(network))
      .map((network) => {
        const internal = own(networks, network)?.internal || undefined;
        const subnet = own(networks, network)?.subnet;
        const fixed = subnet && { subnet, address: addressOn(module.spec, network, subnet, name) };
        return { name: privateNetwork(id, network, internal, subnet), aliases: bare, internal, ...fixed };
      }),
  ];
  return attachments.sort((a, b) => Number(a.internal ?? false) - Number(b.internal ?? false));
}

/** The containers that are reached at this one's address: itself first, and none if it has no network of its own. */
export function sharersOf({ module: { spec } }: Subject, name: string): string[] {
  if (spec.containers[name]!.networkOf) return [];
  return [name, ...Object.keys(spec.containers).filter((other) => spec.containers[other]!.networkOf === name)];
}

/** Whether some container of the consumer is on a team's network with this container of the provider. */
export function sharesNetwork(consumer: Subject, provider: Subject, container: string): boolean {
  const namesOf = (subject: Subject, name: string): string[] =>
    networksOf(subject, subject.module.spec.containers[name]!.networkOf ?? name).map((network) => network.name);
  const offered = namesOf(provider, container);
  return Object.keys(consumer.module.spec.containers).some((name) =>
    namesOf(consumer, name).some((network) => offered.includes(network)),
  );
}
