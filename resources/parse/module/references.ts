import { CronExpressionParser } from 'cron-parser';
import { messageOf } from '../../failure.ts';
import type { ContainerSpec, Features, ModuleSpec } from '../../kinds/index.ts';
import type { Complain, Path } from '../problem.ts';
import { didYouMean } from '../suggest.ts';
import { checkAddresses, checkNetworks } from './networks.ts';
import { templateMistake } from './templates.ts';

export interface Checker {
  spec: ModuleSpec;
  features: Features;
  complain: Complain;
  /** Complains unless `name` is absent or one of `known`. */
  oneOf(path: Path, name: string | undefined, known: string[], what: string, otherwise: string): void;
}

/** Checks that whatever one part of a module says of another is so. Paths are relative to the module's spec. */
export function checkReferences(
  name: string | undefined,
  spec: ModuleSpec,
  features: Features,
  complain: Complain,
): void {
  const oneOf: Checker['oneOf'] = (path, name, known, what, otherwise) => {
    if (name !== undefined && !known.includes(name))
      complain(path, `"${name}" is not ${what}`, didYouMean(name, known, otherwise));
  };
  const checker = { spec, features, complain, oneOf };
  if (name && spec.dependsOn.includes(name)) {
    complain(['dependsOn', spec.dependsOn.indexOf(name)], `makes a cycle: ${name} -> ${name}`, 'Remove it.');
  }
  spec.seats.forEach((seat, at) => {
    const path = ['seats', at, 'name'];
    if (seat.name.startsWith('mesh-'))
      complain(path, `"${seat.name}" is reserved: mesh-* seats are the mesh's own`, 'Rename it.');
    if (spec.seats.findIndex((other) => other.name === seat.name) < at)
      complain(path, 'is declared twice', 'Remove one.');
  });
  const variables = checkVariables(checker);
  for (const [key, container] of Object.entries(spec.containers)) checkContainer(checker, key, container, variables);
  checkNetworks(checker);
  checkAddresses(checker);
  checkStartOrder(checker);
  checkEndpoints(checker);
  checkPrograms(checker);
}

/** Checks the template of a variable, if it has one. */
export function checkTemplate(path: Path, source: string | object, complain: Complain): void {
  if (typeof source !== 'object' || !('template' in source)) return;
  const mistake = templateMistake(String(source.template));
  if (mistake) complain([...path, 'template'], `is ${mistake.message}`, mistake.fix);
}

function checkVariables({ spec, complain }: Checker): string[] {
  const variables = new Set(Object.keys(spec.env));
  for (const [name, source] of Object.entries(spec.env)) checkTemplate(['env', name], source, complain);
  for (const [provision, { env }] of Object.entries(spec.requires)) {
    for (const name of Object.keys(env)) {
      if (variables.has(name))
        complain(['requires', provision, 'env', name], 'is declared twice', 'Keep one source for it.');
      variables.add(name);
    }
  }
  for (const [provision, { fields }] of Object.entries(spec.provides)) {
    for (const [name, template] of Object.entries(fields)) {
      const mistake = templateMistake(template);
      if (mistake) complain(['provides', provision, 'fields', name], `is ${mistake.message}`, mistake.fix);
    }
  }
  return [...variables];
}

function checkContainer(checker: Checker, name: string, container: ContainerSpec, variables: string[]): void {
  const { spec, features, complain, oneOf } = checker;
  const path = ['containers', name];
  const build = `Add images/${container.build}/Dockerfile to the module's folder.`;
  oneOf([...path, 'build'], container.build, features.images, 'a folder under images/', build);
  container.dependsOn.forEach((other, at) => inContainer(checker, [...path, 'dependsOn', at], other));
  for (const [key, source] of Object.entries(container.env ?? {})) {
    const from = typeof source === 'object' && 'from' in source ? source.from : undefined;
    oneOf([...path, 'env', key], from, variables, 'a variable of this module', "Declare it under the module's `env`.");
    checkTemplate([...path, 'env', key], source, complain);
  }
  const mounts = [
    ...Object.entries(container.data).map(([key, data]) => [data.path, 'data', key] as const),
    ...container.volumes.map((volume, at) => [volume.target, 'volumes', at] as const),
    ...container.tmpfs.map((mount, at) => [mount.split(':')[0]!, 'tmpfs', at] as const),
  ];
  const targets = new Set<string>();
  for (const [target, ...field] of mounts) {
    if (target === '/') complain([...path, ...field], "would cover the container's root", 'Mount it on a folder.');
    else if (targets.has(target))
      complain([...path, ...field], `is a second mount on ${target}`, 'Remove one of them.');
    targets.add(target);
  }
  for (const [key, { owner }] of Object.entries(container.data)) {
    const first = Object.values(spec.containers).find((other) => other.data[key]?.owner)?.data[key]?.owner;
    if (owner && owner !== first) {
      complain(
        [...path, 'data', key, 'owner'],
        `differs from "${first}" in another container`,
        'A directory has one owner.',
      );
    }
  }
}

function checkStartOrder({ spec, complain }: Checker): void {
  const done = new Set<string>();
  const visit = (name: string, trail: string[]): void => {
    if (trail.includes(name)) {
      const cycle = [...trail.slice(trail.indexOf(name)), name].join(' -> ');
      complain(
        ['containers', trail.at(-1)!, 'dependsOn'],
        `makes a cycle: ${cycle}`,
        'Remove one of these dependencies.',
      );
    } else if (!done.has(name) && Object.hasOwn(spec.containers, name)) {
      done.add(name);
      const { dependsOn, networkOf } = spec.containers[name]!;
      for (const next of [...dependsOn, ...(networkOf ? [networkOf] : [])]) visit(next, [...trail, name]);
    }
  };
  for (const name of Object.keys(spec.containers)) visit(name, []);
}

function checkEndpoints(checker: Checker): void {
  const { spec, features, complain, oneOf } = checker;
  const containers = Object.entries(spec.containers);
  const onMachine = features.daemon || spec.packages.length > 0 || containers.some(([, each]) => each.hostNetwork);
  for (const [name, endpoint] of Object.entries(spec.endpoints)) {
    const path = ['endpoints', name];
    inContainer(checker, [...path, 'container'], endpoint.container);
    if (!endpoint.container && !onMachine && containers[0]) {
      complain(path, 'names no container, and this module has no daemon', `Add \`container: ${containers[0][0]}\`.`);
    }
    if (endpoint.container && spec.containers[endpoint.container]?.once)
      complain([...path, 'container'], 'runs once, and so serves nothing', 'Remove `once`, or the endpoint.');
    if (endpoint.route && endpoint.endPort)
      complain([...path, 'route'], 'needs one port, not a range', 'Remove one of them.');
    if (endpoint.route && endpoint.protocol === 'udp')
      complain([...path, 'route'], 'needs HTTP, not udp', 'Remove one of them.');
  }
  for (const [name, { endpoint }] of Object.entries(spec.provides)) {
    const known = Object.keys(spec.endpoints);
    oneOf(
      ['provides', name, 'endpoint'],
      endpoint,
      known,
      'an endpoint of this module',
      'Declare it under `endpoints`.',
    );
  }
}

function checkPrograms(checker: Checker): void {
  const { spec, features, complain, oneOf } = checker;
  for (const folder of ['jobs', 'capabilities'] as const) {
    for (const [name, { container }] of Object.entries(spec[folder])) {
      oneOf(
        [folder, name],
        name,
        features[folder],
        `a file under ${folder}/`,
        `Add ${folder}/${name} to the module's folder.`,
      );
      inContainer(checker, [folder, name, 'container'], container);
    }
  }
  for (const [name, { schedule }] of Object.entries(spec.jobs)) {
    const cause = schedule === undefined ? undefined : scheduleMistake(schedule);
    if (cause)
      complain(
        ['jobs', name, 'schedule'],
        `is not a schedule: ${cause}`,
        'Write minute, hour, day, month and weekday, as in "0 3 * * *".',
      );
  }
  const config = Object.entries(features.config).flatMap(([container, paths]) =>
    paths.map((path) => `${container}/${path}`),
  );
  for (const [folder, found] of [
    ['files', features.files],
    ['config', config],
  ] as const) {
    const targets = found.map((path) => path.replace(/\.liquid$/, ''));
    for (const path of Object.keys(spec[folder])) {
      oneOf([folder, path], path, targets, `a file under ${folder}/`, `Add ${folder}/${path} to the module's folder.`);
    }
  }
  const execs = [
    ...(['jobs', 'capabilities'] as const).flatMap((folder) =>
      Object.entries(spec[folder]).map(([name, { container }]) => ({ path: [folder, name], container })),
    ),
    { path: ['provisioner'], container: spec.provisioner.container },
  ];
  for (const { path, container } of execs) {
    if (container && spec.containers[container]?.once)
      complain([...path, 'container'], 'runs once, and so is not there to run in', 'Name one that keeps running.');
  }
  const present = {
    daemon: features.daemon,
    migrations: features.migrations.length + Object.keys(features.provisionMigrations).length > 0,
    provisioner: Object.values(features.provisioner).includes(true),
  };
  for (const folder of ['daemon', 'migrations', 'provisioner'] as const) {
    if (!present[folder] && Object.keys(spec[folder]).length > 0) {
      complain(
        [folder],
        `has no effect: there is nothing under ${folder}/`,
        `Add it to the module's folder, or remove this.`,
      );
    }
  }
  inContainer(checker, ['migrations', 'container'], spec.migrations.container);
  inContainer(checker, ['provisioner', 'container'], spec.provisioner.container);
}

function inContainer({ spec, oneOf }: Checker, path: Path, name: string | undefined): void {
  oneOf(path, name, Object.keys(spec.containers), 'a container of this module', 'Declare it under `containers`.');
}

function scheduleMistake(schedule: string): string | undefined {
  const count = schedule.trim().split(/\s+/).length;
  if (!schedule.startsWith('@') && count !== 5 && count !== 6) return `it needs 5 fields, and has ${count}`;
  try {
    CronExpressionParser.parse(schedule, { currentDate: 0, tz: 'UTC' }).next();
    return undefined;
  } catch (error) {
    return messageOf(error).slice(0, 120);
  }
}
