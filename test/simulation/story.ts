// The store that a seed edits: a model of it, its random edits, and the files that it stands for.
import { resource } from '../support/memory-mesh.ts';

export const NODES = ['ace', 'bee', 'hub'];

const app = (more = {}) => ({ image: 'busybox', ...more });
const env = { VALUE: '0', KEY: { generate: { bytes: 16 } } };
const web = { web: { container: 'app', port: 80, route: 'web' } };

const MODULES = {
  site: (edition) => ({
    'module.yaml': { env, containers: { app: app() }, endpoints: web },
    'config/app/etc/site.conf': `edition ${edition}\n`,
    selections: true,
  }),
  notes: (edition) => ({
    'module.yaml': {
      env: { ...env, EDITION: `${edition}` },
      containers: { app: app({ data: { pages: { path: '/data' } } }) },
    },
    selections: true,
  }),
  shop: (edition) => ({
    'module.yaml': {
      env,
      requires: { 'postgres-database': { env: { DB_HOST: 'host', DB_PASSWORD: 'password' } } },
      containers: { app: app({ command: ['serve', `${edition}`] }) },
    },
  }),
  motd: (edition) => ({
    'module.yaml': {
      env: { VALUE: '0' },
      claims: ['banner'],
      seats: [{ name: 'banner', scope: 'mesh' }],
      packages: ['figlet'],
    },
    [`files/etc/motd-${edition}.liquid`]: '{{ node.name }}\n',
    'daemon/run': '#!/bin/sh\nexec sleep 1000\n',
  }),
};

export function firstModel(dice) {
  const model = {
    editions: { site: 0, notes: 0, shop: 0, motd: 0 },
    web: ['ace', 'bee'],
    assignments: {},
    garbled: [],
  };
  model.proxied = dice.chance(0.2);
  model.database = dice.chance(0.25);
  for (let count = 2 + dice.below(2); count > 0; count--) add(model, dice);
  return model;
}

/** Changes the model. Gives the assignments whose containers the edit has a right to replace. */
export function edit(model, dice) {
  const name = dice.pick(Object.keys(model.assignments));
  const it = model.assignments[name];
  const using = (module) =>
    Object.keys(model.assignments).filter((other) => model.assignments[other].module === module);
  if (!it) return [add(model, dice)];
  const own = (change) => () => (change(), [name]);
  return dice.weighted([
    [4, own(() => (it.value = dice.below(3)))],
    [2, () => [add(model, dice)]],
    [2, own(() => delete model.assignments[name])],
    [2, () => ((model.editions[it.module] = dice.below(3)), using(it.module))],
    [1, own(() => (it.suspend = !it.suspend))],
    [1, own(() => (it.broken = ['site', 'notes'].includes(it.module) && !it.broken))],
    [1, own(() => it.module !== 'shop' && (it.node = dice.pick(NODES)))],
    [1, () => rename(model, name)],
    [1, own(() => (it.refused = !it.refused))],
    [
      1,
      () => (
        (model.web = NODES.filter(() => dice.chance(0.6))),
        Object.keys(model.assignments).filter((other) => !model.assignments[other].node)
      ),
    ],
    [1, () => (using('motd').forEach((other) => (model.assignments[other].holds = dice.chance(0.5))), [])],
    [1, own(() => (model.garbled = model.garbled.includes(name) ? [] : [name]))],
    [0.3, () => Object.keys(model.assignments).filter((other) => delete model.assignments[other])],
  ])();
}

/** Takes out whatever would leave the outcome to history: a last good version, a suspended one, or a seat's standing holder. */
export function mend(model) {
  const all = Object.values(model.assignments);
  const holder = all.find(({ holds, node }) => holds && node);
  for (const it of all) Object.assign(it, { broken: false, refused: false, suspend: false, holds: it === holder });
  model.garbled = [];
  return Object.keys(model.assignments);
}

/** By unit of the store (a file, or a module's folder), its files. */
export function unitsOf(model) {
  const units = {};
  const file = (kind, name, spec, labels) =>
    (units[`${name}.yaml`] = { [`${name}.yaml`]: resource(kind, name, spec, labels) });
  NODES.forEach((node, index) =>
    file(
      'Node',
      node,
      { address: `10.99.0.${index + 1}`, endpoint: `192.0.2.${index + 1}` },
      model.web.includes(node) ? { role: 'web' } : {},
    ),
  );
  for (const [name, make] of Object.entries(MODULES)) {
    const { 'module.yaml': spec, selections, ...rest } = make(model.editions[name]);
    const broken = selections && { 'selections/broken/module.yaml': 'spec: {containers: {app: {image: broken}}}\n' };
    const files = Object.entries({ 'module.yaml': resource('Module', name, spec), ...rest, ...broken });
    units[`modules/${name}`] = Object.fromEntries(files.map(([path, text]) => [`modules/${name}/${path}`, text]));
  }
  if (model.proxied) {
    file('Assignment', 'caddy', { module: 'caddy', nodes: 'all', holds: ['mesh-proxy'] });
    file('Assignment', 'ingress', { module: 'hub', node: 'hub', holds: ['mesh-ingress'] });
  }
  if (model.database) file('Assignment', 'db', { module: 'postgres', node: 'hub', holds: ['mesh-store'] });
  for (const [name, it] of Object.entries(model.assignments)) {
    file('Assignment', name, {
      module: it.module,
      ...(it.node ? { node: it.node } : { nodes: { matchLabels: { role: 'web' } } }),
      env: { [it.refused ? 'UNDECLARED' : 'VALUE']: `${it.value}` },
      selection: it.broken ? 'broken' : undefined,
      holds: it.holds ? ['banner'] : [],
      suspend: it.suspend,
      endpoints: it.module === 'site' ? { web: { label: name } } : {},
    });
    if (model.garbled.includes(name))
      units[`${name}.yaml`][`${name}.yaml`] = `apiVersion: mesh/v1\nkind: Assignment\nmetadata: {name: ${name}`;
  }
  return units;
}

function rename({ assignments }, name) {
  const other = name.replace(/\d$/, (digit) => `${1 - digit}`);
  if (assignments[other]) return [];
  assignments[other] = assignments[name];
  delete assignments[name];
  return [name, other];
}

function add(model, dice) {
  const module = dice.pick(['site', 'site', 'notes', 'motd', ...(model.database ? ['shop', 'shop'] : [])]);
  const name = `${module}${dice.below(2)}`;
  const node = module === 'shop' ? 'hub' : dice.chance(0.3) ? undefined : dice.pick(NODES);
  model.assignments[name] = { module, node, value: 0, holds: module === 'motd' && dice.chance(0.7) };
  return name;
}
