// Small stores for the tests of modules.
import { resource } from './memory-mesh.ts';

export const twoNodes = { 'ace.yaml': resource('Node', 'ace'), 'hub.yaml': resource('Node', 'hub') };

export const script = (body = 'true') => `#!/bin/sh\n${body}\n`;

/** A module's folder. A file's text may be `null`, which deletes it. */
export function moduleOf(name, spec = {}, files = {}) {
  const below = Object.entries(files).map(([path, text]) => [`modules/${name}/${path}`, text]);
  return { [`modules/${name}/module.yaml`]: resource('Module', name, spec), ...Object.fromEntries(below) };
}

/** Of the module of the same name, on `ace`, unless the spec says otherwise. */
export function assigned(name, spec = {}) {
  return {
    [`${name}.yaml`]: resource('Assignment', name, {
      module: name,
      ...('nodes' in spec ? {} : { node: 'ace' }),
      ...spec,
    }),
  };
}

export const database = {
  'postgres-database': { env: { HOST: 'host', PORT: 'port', USER: 'user', PASSWORD: 'password', NAME: 'database' } },
};

export const containersOf = (mesh, id, node = 'ace') =>
  mesh.shapes(node, 'container').filter(({ role }) => role.startsWith(`${id}/`));

/** With its secrets opened. */
export const opened = (mesh, env = {}) =>
  Object.fromEntries(Object.entries(env).map(([name, value]) => [name, mesh.text(value)]));

export const envOf = (mesh, id, node = 'ace') => opened(mesh, containersOf(mesh, id, node)[0].env);

/** Each version of a shape that any host was given, as `{node, shape}`, in the order of their first appearance. */
export function everDeclared(mesh, test) {
  const all = mesh.history.flatMap(({ node, shapes }) => shapes.filter(test).map((shape) => ({ node, shape })));
  return [...new Map(all.map((it) => [`${it.node} ${it.shape.digest}`, it])).values()];
}

export const runs = (path) => (shape) => shape.type === 'action' && shape.command[0]?.endsWith(path);

/** The one thing that `mesh validate` objects to. */
export async function onlyProblem(mesh) {
  const problems = await mesh.problems();
  if (problems.length !== 1) throw new Error(`expected one problem: ${JSON.stringify(problems, null, 1)}`);
  return problems[0];
}
