// How services find and wait for each other.
import type { Service } from '../draft.ts';
import { type Field, textOf } from '../field.ts';
import type { Project } from './project.ts';

export function carryNetworks(project: Project, service: Service): void {
  const { draft } = project;
  const mode = service.field.get('network_mode');
  if (mode?.text() === 'host') {
    service.spec.hostNetwork = true;
    const fix = 'Declare each port under `endpoints` in the module, and give it a `reach` in the assignment.';
    draft.notes.add('differs', mode, 'where the mesh filters, a port that no endpoint declares is closed', fix);
  } else if (mode && !['bridge', 'default', ''].includes(mode.text())) {
    const fix =
      'If it may have a network of its own, nothing is to be done. Otherwise keep running it outside the mesh.';
    draft.notes.add(
      'blocks',
      mode,
      `a container cannot have the mode ${mode.text()}, and would reach the internet directly`,
      fix,
    );
  }
  const hostname = service.field.get('hostname');
  if (hostname) draft.set(service, hostname, 'hostname', hostname.text());
  for (const field of [service.field.get('container_name'), hostname])
    if (field) alias(project, service, field, field.text());
  for (const [, network] of service.field.get('networks')?.named() ?? []) {
    for (const field of network.get('aliases')?.items() ?? []) alias(project, service, field, field.text());
  }
  for (const { name, pieces = [], field } of service.field.get('extra_hosts')?.pairs(/[=:]/) ?? []) {
    const address = textOf(pieces).replace(/^\[(.*)\]$/, '$1');
    if (address !== 'host-gateway') draft.extend(service, field, 'hosts', { [name]: address });
    else
      draft.notes.add(
        'dropped',
        field,
        `${name} will not resolve`,
        `Call the machine ${draft.destination.node}.internal.`,
      );
  }
}

export function carryDependencies(project: Project, service: Service): void {
  const { draft } = project;
  const depend = (name: string, field: Field, optional = false): Service | undefined => {
    const other = draft.services.find((it) => it.name === name);
    if (other) draft.extend(service, field, 'dependsOn', [name]);
    else
      draft.notes.add(
        optional ? 'dropped' : 'blocks',
        field,
        `there is no service ${name}`,
        'Correct the name, or import its profile too.',
      );
    return other;
  };
  for (const [name, field] of service.field.get('depends_on')?.named() ?? []) {
    const other = depend(name, field, field.get('required')?.flag() === false);
    const condition = field.get('condition');
    if (condition?.text() === 'service_completed_successfully') {
      const fix = `Make ${name} a script under migrations/, or let it stay up after its work, with a health check that says so.`;
      draft.notes.add('blocks', condition, `${name} would be started again when it ends, and never count as done`, fix);
    } else if (condition?.text() === 'service_healthy' && other && !other.spec.health) {
      const fix = `Give ${name} a \`health\`: an image's own check is not run.`;
      draft.notes.add('differs', condition, `it waits only until ${name} runs`, fix);
    }
  }
  for (const field of service.field.get('links')?.items() ?? []) {
    const [name = '', called] = field.text().split(':');
    const other = depend(name, field);
    if (other && called) alias(project, other, field, called);
  }
}

/** A module's containers share one network, so only what set networks apart is lost. */
export function noteNetworks({ root, draft }: Project): void {
  const section = root.get('networks');
  for (const [, network] of section?.named() ?? []) {
    const [driver, external, internal] = ['driver', 'external', 'internal'].map((key) => network.get(key));
    network.get('name');
    if (driver && driver.text() !== 'bridge') draft.notes.add('dropped', driver, 'the network is a bridge');
    if (internal?.flag()) draft.notes.add('dropped', internal, 'its containers can reach the internet');
    if (external?.dismiss().isMap || external?.flag()) {
      const fix = 'Import them too, with the same `team`. They are then called CONTAINER.ASSIGNMENT.mesh.';
      draft.notes.add('dropped', external, 'the other containers on this network are out of reach', fix);
    }
  }
  const bridged = draft.services.filter(({ spec }) => !spec.hostNetwork);
  const joined = bridged.map(
    ({ field }) =>
      field
        .get('networks')
        ?.named()
        .map(([name]) => name) ?? ['default'],
  );
  if (joined.some((one) => joined.some((other) => one !== other && !one.some((name) => other.includes(name))))) {
    const fix = 'To keep some apart, make them a module of their own, with another `team`.';
    draft.notes.add('differs', section ?? root, 'all its containers can reach each other', fix);
  }
}

function alias({ draft }: Project, service: Service, field: Field, name: string): void {
  if (field.key === 'container_name')
    draft.notes.add(
      'differs',
      field,
      'the mesh names the container itself',
      'Use `mesh logs` and `mesh exec`. Its peers still find it by the old name.',
    );
  const needed = draft.services.length > 1 && !service.spec.hostNetwork && name !== service.name;
  if (needed) draft.extend(service, field, 'aliases', [name]);
}
