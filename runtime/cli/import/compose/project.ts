import { didYouMean } from '../../../../resources/parse/suggest.ts';
import type { Draft, Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { settleVariables } from '../variables.ts';
import { carryImages } from './build.ts';
import { carryEnvironment } from './environment.ts';
import { carryHealth } from './health.ts';
import { carryLabels } from './labels.ts';
import { noteLeftovers } from './leftovers.ts';
import { carryDependencies, carryLifetime } from './lifetime.ts';
import type { Loader } from './load.ts';
import { carryMounts, carryTmpfs, type Mount, mountsOf } from './mounts.ts';
import { carryNames, carryOwnName } from './names.ts';
import { carryNetworks } from './networks.ts';
import { carryPorts } from './ports.ts';
import { adoptMounts, compareWithRunning, type Running } from './running.ts';
import { carrySecrets } from './secrets.ts';
import { carrySettings } from './settings.ts';

export interface Project {
  /** What Compose calls it. */
  name: string;
  root: Field;
  loader: Loader;
  draft: Draft;
  /** By what it stands for, the name of a data directory. */
  data: Map<string, string>;
  mounts: Map<Service, Mount[]>;
  /** It takes over from containers that run. */
  adopts: boolean;
}

interface Circumstances {
  name?: string;
  profiles?: string[];
  /** The containers that it takes over from. */
  running?: Running;
}

/** Fills the draft with all that can be carried over, and its notes with the rest. */
export function convert(
  root: Field,
  loader: Loader,
  draft: Draft,
  { name = draft.name, profiles = [], running }: Circumstances = {},
): void {
  const project: Project = {
    name,
    root,
    loader,
    draft,
    data: new Map(),
    mounts: new Map(),
    adopts: running !== undefined,
  };
  draft.services.push(...servicesOf(project, profiles));
  // These come first, so that the files which they read are known to be confidential.
  for (const service of draft.services) {
    carryEnvironment(project, service);
    carrySecrets(project, service);
  }
  carryImages(project);
  carryNetworks(project);
  for (const service of draft.services) project.mounts.set(service, mountsOf(project, service));
  const mount = running ? (_: Project, service: Service) => adoptMounts(project, service, running) : carryMounts;
  for (const service of draft.services) {
    for (const carry of [carrySettings, carryLabels, carryHealth, carryNames, mount, carryTmpfs, carryOwnName])
      carry(project, service);
  }
  for (const service of draft.services) carryDependencies(project, service);
  for (const carry of [carryLifetime, carryPorts]) for (const service of draft.services) carry(project, service);
  if (running) compareWithRunning(project, running);
  settleVariables(draft);
  noteLeftovers(project);
}

/** A top-level network, volume, secret or config. */
export function definitionOf({ root }: Project, section: string, name: string): Field | undefined {
  const found = root.get(section)?.children.find(({ key }) => key === name);
  if (found) found.read = true;
  return found;
}

/** By its own name, or as `service:NAME` or `container:NAME`. */
export function serviceCalled({ draft }: Project, reference: string): Service | undefined {
  const [, kind, name] = /^(?:(service|container):)?(.*)$/s.exec(reference)!;
  return draft.services.find(
    (it) => (kind === 'container' ? it.field.get('container_name')?.text() : it.name) === name,
  );
}

function servicesOf({ root, draft }: Project, profiles: string[]): Service[] {
  const services = root.get('services');
  if (!services?.isMap || services.children.length === 0) {
    const near = root.children.find(({ key }) => didYouMean(key!, ['services']).startsWith('Did'));
    if (near && !services) throw near.mistake('is not a key of Compose', didYouMean(near.key!, ['services']));
    throw root.mistake('has no services', 'A Compose file has `services:`, with each service indented below it.');
  }
  const chosen = services.named().flatMap(([name, field]): Service[] => {
    const wanted = field.get('profiles');
    const own = wanted?.items().map((item) => item.text()) ?? [];
    if (own.length === 0 || profiles.some((it) => it === '*' || own.includes(it)))
      return [{ name, field, spec: {}, env: new Map() }];
    draft.notes.add(
      'dropped',
      field.dismiss(),
      'it runs only under a profile',
      `Import with --profile ${own[0]} to have it.`,
    );
    return [];
  });
  if (chosen.length === 0) throw services.mistake('are all under a profile', 'Choose one with --profile.');
  return chosen;
}
