// Who may import whom. The rule sees static, dynamic and type imports alike.
import { dirname, relative, resolve } from 'node:path';

const shared = ['resources', 'runtime/platform', 'runtime/protocol', 'runtime/packaging'];

/** By folder, what it may import from outside itself. Each names only those above it, so there is no cycle. */
const table = {
  resources: [],
  controllers: ['resources'],
  appliers: ['resources'],
  'runtime/platform': ['resources'],
  'runtime/protocol': ['resources', 'runtime/platform'],
  'runtime/packaging': ['resources', 'runtime/platform'],
  'runtime/plane': [...shared, 'controllers'],
  'runtime/host': [...shared, 'appliers'],
  'runtime/cli': [...shared, 'runtime/plane/main.ts', 'runtime/host/main.ts'],
  'runtime/web': ['resources', 'runtime/protocol'],
};
table['runtime/demo'] = Object.keys(table);

/** What lies directly in these folders, from the bottom up. Each may import only those before it. */
const layers = {
  'runtime/plane': [
    ...['keys', 'state', 'reconcile', 'store', 'status', 'diff', 'doctor', 'tasks', 'link', 'api'],
    ...['supervisor', 'backup', 'child', 'main.ts'],
  ],
  'runtime/cli': [
    ...['command.ts', 'api.ts', 'local', 'describe', 'control', 'operate', 'diff', 'doctor', 'import', 'install'],
    ...['completion.ts', 'place.ts', 'commands', 'program.ts', 'main.ts'],
  ],
};

const isIn = (path, folder) => path === folder || path.startsWith(`${folder}/`);
const below = (path, folder) => path.slice(folder.length + 1).split('/')[0];

/** Both are paths from the project's root. */
function problemOf(from, to) {
  const home = Object.keys(table).find((folder) => isIn(from, folder));
  if (!home) return `${dirname(from)}/ is not in the table of eslint.imports.mjs.`;
  if (!isIn(to, home)) {
    if (isIn(to, 'controllers') && home === 'runtime/plane' && !isIn(from, 'runtime/plane/reconcile'))
      return 'Only runtime/plane/reconcile/ imports controllers.';
    if (to === 'package.json' && isIn(from, 'runtime')) return undefined;
    if (table[home].some((allowed) => isIn(to, allowed))) return undefined;
    return `${home}/ may import ${table[home].length > 0 ? `only ${table[home].join(', ')}` : 'nothing else of ours'}.`;
  }
  const [own, other] = [below(from, home), below(to, home)];
  if (own === other) return undefined;
  if (home === 'controllers') return 'Controllers never import each other: read a record instead.';
  const order = layers[home];
  const unlisted = order && [own, other].find((name) => !order.includes(name));
  if (unlisted) return `${home}/${unlisted} has no place among the layers in eslint.imports.mjs.`;
  if (order && order.indexOf(other) > order.indexOf(own))
    return `${home}/${own} lies below ${other}, and may not import it.`;
  return undefined;
}

export const importRule = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const fromRoot = (path) => relative(import.meta.dirname, path);
    const check = (node) => {
      if (!node) return;
      if (typeof node.value !== 'string')
        return context.report({ node, message: 'Import a path that is written out.' });
      if (!/^[./]/.test(node.value)) return;
      const message = problemOf(fromRoot(context.filename), fromRoot(resolve(dirname(context.filename), node.value)));
      if (message) context.report({ node, message });
    };
    return {
      'ImportDeclaration, ExportAllDeclaration, ExportNamedDeclaration, ImportExpression, TSImportType': (node) =>
        check(node.source),
    };
  },
};
