import { resolve } from 'node:path';
import { teamNetwork } from '../../../../resources/names.ts';
import { labelOf, type Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import { holdsSecret, looksSecret } from '../secrecy.ts';
import { statOf } from './disk.ts';
import type { Project } from './project.ts';

/** These tell a proxy on which of the runtime's networks to call the container. */
const NAMES_A_NETWORK = ['traefik.docker.network', 'caddy_ingress_network'];

export function carryLabels({ draft, loader }: Project, service: Service): void {
  const set = (name: string, value: string, field: Field): void => {
    const team = NAMES_A_NETWORK.includes(name) && draft.joins.find((it) => it === labelOf(value, 'network'));
    if (team)
      draft.notes.add('differs', field, `the runtime calls that network ${teamNetwork(team)}, so the label does`);
    if (holdsSecret(value) || looksSecret(name.split('.').at(-1)!, value))
      draft.notes.add('plain', field, `the label ${name} seems to hold a secret`);
    draft.extend(service, field, 'labels', { [name]: team ? teamNetwork(team) : value });
  };
  for (const entry of service.field.get('label_file')?.items() ?? []) {
    const path = resolve(entry.origin.folder, entry.text());
    if (statOf(path)?.isFile()) for (const line of loader.readVariables(path)) set(line.key!, line.text(), line);
    else draft.notes.add('needs', entry, `${entry.text()} is not there`, 'Put it there, and import again.');
  }
  for (const { name, pieces = [], field } of service.field.get('labels')?.pairs() ?? [])
    set(name, textOf(pieces), field);
}
