import { DNS_LABEL } from '../../kinds/words.ts';
import type { Checker } from './references.ts';

/** Checks a module's `networks`, and which of them each container is on or whose it shares. */
export function checkNetworks({ spec: { containers, networks = {} }, complain, oneOf }: Checker): void {
  for (const [name, { internal, external }] of Object.entries(networks)) {
    const path = ['networks', name];
    if (name === 'default') complain(path, "is the team's network, and has no settings", 'Give it another name.');
    else if (external && internal) complain(path, 'cannot be both internal and external', 'Remove one of them.');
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
