// What a container is called, and what it can look up.
import type { Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import type { Project } from './project.ts';

export function carryNames(project: Project, service: Service): void {
  const { draft } = project;
  const [called, hostname] = [service.field.get('container_name'), service.field.get('hostname')];
  if (hostname) draft.set(service, hostname, 'hostname', hostname.text());
  if (called) {
    const fix = 'Use `mesh logs` and `mesh exec`. Its peers still find it by the old name.';
    draft.notes.add('differs', called, 'the mesh names the container itself', fix);
  }
  for (const field of [called, hostname]) if (field) addAlias(project, service, field, field.text());
  const networks = service.field.get('networks')?.named() ?? [];
  for (const [, network] of networks) {
    const aliases = network.get('aliases');
    for (const field of aliases?.items() ?? []) addAlias(project, service, field, field.text());
    if (aliases && networks.length > 1) draft.notes.add('differs', aliases, 'they hold on all of its networks');
    const address = network.get('mac_address');
    if (address) draft.set(service, address, 'macAddress', address.text());
  }
  for (const { name, pieces = [], field } of service.field.get('extra_hosts')?.pairs(/[=:]/) ?? [])
    draft.extend(service, field, 'hosts', { [name]: textOf(pieces).replace(/^\[(.*)\]$/, '$1') });
}

/** The names of a lone container resolve only on a network of the module, which it gets if it seems to use one. */
export function carryOwnName({ draft }: Project, service: Service): void {
  const { field, spec, env, name } = service;
  if (draft.services.length > 1 || spec.networks || spec.hostNetwork) return;
  const written = [...env.values()].map(({ pieces }) => textOf(pieces));
  const files = [...draft.files].flatMap(([path, { bytes }]) =>
    path.startsWith('images/') ? [] : Buffer.from(bytes).toString(),
  );
  const text = [...written, ...files, JSON.stringify([spec.command, spec.entrypoint, spec.health])].join('\n');
  const hosts = new Set(text.match(/(?<=:\/\/|@)[\w.-]+|(?<![\w./-])[\w.-]+(?=:\d)/g));
  const aliases = (field.get('networks')?.named() ?? []).flatMap(([, it]) => it.get('aliases')?.items() ?? []);
  const others = [field.get('container_name') ?? [], aliases].flat();
  const isOwn = (it: string): boolean =>
    hosts.has(it) || [...env].some(([key, { pieces }]) => /HOST/.test(key) && textOf(pieces) === it);
  if (![name, ...others.map((it) => it.text())].some(isOwn)) return;
  draft.networks.own = {};
  spec.networks = ['default', 'own'];
  for (const other of others) addAlias({ draft }, service, other, other.text());
}

export function addAlias({ draft }: Pick<Project, 'draft'>, service: Service, field: Field, name: string): void {
  const { hostNetwork, networkOf } = service.spec;
  const hasPeers = draft.services.length > 1 || service.spec.networks !== undefined;
  if (hasPeers && !hostNetwork && !networkOf && name !== service.name) draft.extend(service, field, 'aliases', [name]);
}
