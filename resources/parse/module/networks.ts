import { addressToNumber, numberToAddress, overlaps, rangeOf } from '../../addresses.ts';
import { DNS_LABEL } from '../../schema/words.ts';
import type { Checker } from './references.ts';

/** Checks a module's `networks`, and which of them each container is on or whose it shares. */
export function checkNetworks({ spec: { containers, networks = {} }, complain, oneOf }: Checker): void {
  for (const [name, { internal, external, subnet }] of Object.entries(networks)) {
    const path = ['networks', name];
    if (name === 'default') complain(path, "is the team's network, and has no settings", 'Give it another name.');
    else if (external && internal) complain(path, 'cannot be both internal and external', 'Remove one of them.');
    else if (external && subnet)
      complain([...path, 'subnet'], 'cannot be chosen for an external network', 'Remove one of them.');
    else if (external && !DNS_LABEL.test(name))
      complain(path, 'cannot name a team', 'Use lower-case letters, digits and hyphens.');
    else if (!Object.values(containers).some((container) => container.networks?.includes(name)))
      complain(path, 'has no container on it', "Name it in a container's `networks`, or remove it.");
  }
  for (const [name, { networks: on = [], networkOf }] of Object.entries(containers)) {
    const path = ['containers', name];
    const known = ['default', ...Object.keys(networks)];
    on.forEach((network, at) =>
      oneOf([...path, 'networks', at], network, known, 'a network of this module', 'Declare it under `networks`.'),
    );
    const at = [...path, 'networkOf'];
    oneOf(at, networkOf, Object.keys(containers), 'a container of this module', 'Declare it under `containers`.');
    const other = networkOf !== undefined && Object.hasOwn(containers, networkOf) ? containers[networkOf] : undefined;
    if (other?.hostNetwork) complain(at, "is on the machine's network", 'Write `hostNetwork: true` here instead.');
    else if (other?.networkOf) complain(at, 'has no network of its own', `Write \`networkOf: ${other.networkOf}\`.`);
    else if (other?.once) complain(at, 'runs once, and its network ends with it', 'Name one that keeps running.');
  }
}

export function checkAddresses({ spec: { containers, networks = {} }, complain }: Checker): void {
  const subnets = new Map(Object.entries(networks).flatMap(([name, { subnet }]) => (subnet ? [[name, subnet]] : [])));
  for (const [name, subnet] of subnets) {
    const path = ['networks', name, 'subnet'];
    const { first, last } = rangeOf(subnet);
    const [other] = [...subnets].find(([it, range]) => it < name && overlaps(range, subnet)) ?? [];
    if (other) complain(path, `overlaps that of ${other}`, 'Choose another range.');
    if (Object.values(containers).filter((it) => it.networks?.includes(name)).length > last - first - 2)
      complain(path, 'is too small for its containers', 'Choose a larger range.');
  }
  const holders = new Map<string, string>();
  for (const [name, { addresses = {}, networks: on }] of Object.entries(containers)) {
    for (const [network, address] of Object.entries(addresses)) {
      const path = ['containers', name, 'addresses', network];
      const { first, last } = rangeOf(subnets.get(network) ?? address);
      const usable = `${numberToAddress(first + 2)} to ${numberToAddress(last - 1)}`;
      if (!on?.includes(network)) complain(path, 'is for a network that it is not on', 'Add that to its `networks`.');
      else if (!subnets.has(network)) complain(path, 'is for a network without a `subnet`', `Give ${network} one.`);
      else if (addressToNumber(address) < first + 2 || addressToNumber(address) >= last)
        complain(path, `is no address for a container in ${subnets.get(network)}`, `Choose one from ${usable}.`);
      else if (holders.has(address)) complain(path, `is that of ${holders.get(address)} too`, 'Choose another.');
      holders.set(address, name);
    }
  }
}
