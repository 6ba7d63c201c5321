// Who can reach whom. A project is a team of its own, and a network that projects share is a team that they join.
import { teamNetwork } from '../../../../resources/names.ts';
import { freeName, labelOf, type Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { carryAddresses, hasAddresses, subnetOf } from './addresses.ts';
import { definitionOf, type Project, serviceCalled } from './project.ts';

export function carryNetworks(project: Project): void {
  const { draft, root } = project;
  const names = new Map<string, string>();
  const bridged = draft.services.filter((service) => !carryMode(project, service));
  const uses = bridged.map((service) => {
    const listed = service.field.get('networks')?.named() ?? [];
    return { service, keys: listed.length > 0 ? listed.map(([key]) => key) : ['default'] };
  });
  const used = [...new Set(uses.flatMap(({ keys }) => keys))];
  // Those that are shared first, as only their names are not free to choose.
  for (const declare of [declareShared, declarePrivate]) {
    for (const key of used) {
      const name = names.get(key) ?? declare(project, key, definitionOf(project, 'networks', key));
      if (name) names.set(key, name);
    }
  }
  for (const { service, keys } of uses) {
    const joined = [...new Set(keys.map((key) => names.get(key)!))];
    if (joined.join() !== 'default') service.spec.networks = joined;
    carryAddresses(project, service, names);
  }
  // Compose does not make a network that nothing is on.
  for (const unused of root.get('networks')?.children.filter(({ key }) => !names.has(key!)) ?? []) unused.dismiss();
  draft.team = freeName(draft.name, (team) => {
    const { members, guests } = draft.destination.onNetworkOf(team);
    return team === 'default' || draft.joins.includes(team) || members.length + guests.length > 0;
  });
}

/** Whether it has a mode in place of networks. */
function carryMode(project: Project, service: Service): boolean {
  const { draft } = project;
  const field = service.field.get('network_mode');
  const mode = field?.text() ?? '';
  if (!field || ['bridge', 'default', ''].includes(mode)) return false;
  const other = mode.includes(':') ? serviceCalled(project, mode) : undefined;
  if (mode === 'host' || other?.field.get('network_mode')?.text() === 'host') {
    service.spec.hostNetwork = true;
    const fix = 'Declare each port under `endpoints` in the module, and give it a `reach` in the assignment.';
    draft.notes.add('differs', field, 'where the mesh filters, a port that no endpoint declares is closed', fix);
  } else if (other) {
    draft.set(service, field, 'networkOf', other.name);
    draft.notes.add('differs', field, `its own name resolves too, to the address of ${other.name}`);
  } else if (mode === 'none') {
    const name = freeName(labelOf(`${service.name}-alone`, 'alone'), (it) => Object.hasOwn(draft.networks, it));
    draft.networks[name] = { internal: true };
    service.spec.networks = [name];
    draft.notes.add('differs', field, 'it has a network of its own, with no way out');
  } else {
    const cause = `${mode} is not in the project, so it would have a network of its own and reach the internet directly`;
    draft.notes.add('blocks', field, cause, 'Import the two together, by naming both files.');
    return false;
  }
  return true;
}

/** Other projects can be on a network that is external or has a name, or by the name that Compose makes for it. */
function declareShared(project: Project, key: string, network: Field | undefined): string | undefined {
  const { draft } = project;
  const external = network?.get('external');
  const isExternal = external?.isMap || external?.flag();
  const given = ((external?.isMap ? external.get('name') : undefined) ?? network?.get('name'))?.text();
  const called = given || (isExternal ? key : `${project.name}_${key}`);
  const team = labelOf(called, 'network');
  const { members, guests } = draft.destination.onNetworkOf(team);
  const staysOwn = network?.get('internal')?.flag() || (guests.length === 0 && (!given || hasAddresses(project, key)));
  if (!isExternal && staysOwn) return undefined;
  // A network by the name of the default team would put it beside all that names no team.
  const name = team === 'default' ? 'default-shared' : team;
  draft.networks[name] = { external: true };
  if (isExternal) network!.dismiss();
  else noteDriver(project, network);
  const others = name === team ? [...members, ...guests] : [];
  const company = others.length > 0 ? `with ${others.join(', ')}` : 'with no other yet';
  draft.notes.add(
    'differs',
    network ?? project.root.get('services')!,
    `it joins the team ${name}, ${company}, and does not reach a container that stays on the runtime's ${called}`,
    `Import those too. To a proxy that reads labels, this network is ${teamNetwork(name)}.`,
  );
  return name;
}

function declarePrivate(project: Project, key: string, network: Field | undefined): string {
  const { draft } = project;
  const internal = network?.get('internal')?.flag();
  const subnet = noteDriver(project, network) ? subnetOf(project, network) : undefined;
  if (key === 'default' && !internal && !subnet) return key;
  const stem = key === 'default' ? 'inside' : labelOf(key, 'network');
  const name = freeName(stem, (it) => it === 'default' || Object.hasOwn(draft.networks, it));
  draft.networks[name] = { internal: internal || undefined, subnet };
  const called = network?.get('name');
  if (called)
    draft.notes.add('differs', called, 'no other project can join a network that is internal or has fixed addresses');
  return name;
}

/** Whether it is a bridge. The range of any other is that of a real network. */
function noteDriver({ draft }: Project, network: Field | undefined): boolean {
  // Any container can be attached to a bridge.
  network?.get('attachable');
  const driver = network?.get('driver');
  if (!driver || ['bridge', 'default'].includes(driver.text())) return true;
  draft.notes.add('dropped', driver, 'the network is a bridge');
  return false;
}
