import { expect } from 'chai';
import { build } from 'esbuild';
import { ESLint } from 'eslint';

describe('the import table', () => {
  const eslint = new ESLint({ ruleFilter: ({ ruleId }) => ruleId === 'meshwright/imports' });
  const lint = async (filePath, code) =>
    (await eslint.lintText(code, { filePath }))[0].messages.map((it) => it.message);
  const importing = (from, to) => lint(from, `import '${'../'.repeat(from.split('/').length - 1)}${to}';`);

  const refused = [
    ['resources/a.ts', 'runtime/platform/a.ts', 'nothing else of ours'],
    ['controllers/a/a.ts', 'appliers/a.ts', 'only resources'],
    ['controllers/a/a.ts', 'controllers/b/a.ts', 'never import each other'],
    ['controllers/a/deep/a.ts', 'controllers/b/a.ts', 'never import each other'],
    ['appliers/a.ts', 'runtime/platform/a.ts', 'only resources'],
    ['runtime/platform/a.ts', 'runtime/protocol/a.ts', 'runtime/platform/ may import only'],
    ['runtime/protocol/a.ts', 'runtime/packaging/a.ts', 'runtime/protocol/ may import only'],
    ['runtime/packaging/a.ts', 'runtime/protocol/a.ts', 'runtime/packaging/ may import only'],
    ['runtime/plane/link/a.ts', 'runtime/host/main.ts', 'runtime/plane/ may import only'],
    ['runtime/plane/link/a.ts', 'runtime/cli/command.ts', 'runtime/plane/ may import only'],
    ['runtime/plane/link/a.ts', 'appliers/a.ts', 'runtime/plane/ may import only'],
    ['runtime/plane/link/a.ts', 'controllers/a/a.ts', 'Only runtime/plane/reconcile/'],
    ['runtime/host/a.ts', 'runtime/plane/main.ts', 'runtime/host/ may import only'],
    ['runtime/host/a.ts', 'controllers/a/a.ts', 'runtime/host/ may import only'],
    ['runtime/cli/local/a.ts', 'runtime/plane/store/main.ts', 'runtime/cli/ may import only'],
    ['runtime/cli/local/a.ts', 'runtime/host/client.ts', 'runtime/cli/ may import only'],
    ['runtime/cli/local/a.ts', 'runtime/demo/demo.ts', 'runtime/cli/ may import only'],
    ['runtime/web/a.ts', 'runtime/platform/a.ts', 'runtime/web/ may import only'],
    ['runtime/web/a.ts', 'runtime/plane/main.ts', 'runtime/web/ may import only'],
    ['runtime/plane/state/a.ts', 'runtime/plane/store/a.ts', 'lies below store'],
    ['runtime/plane/api/a.ts', 'runtime/plane/main.ts', 'lies below main.ts'],
    ['runtime/cli/describe/a.ts', 'runtime/cli/diff/a.ts', 'lies below diff'],
    ['runtime/plane/new/a.ts', 'runtime/plane/state/a.ts', 'has no place'],
    ['runtime/new/a.ts', 'resources/a.ts', 'is not in the table'],
  ];
  for (const [from, to, cause] of refused) {
    it(`keeps ${to} from ${from}`, async () => expect((await importing(from, to)).join()).to.include(cause));
  }

  it('lets through what it lists', async () => {
    for (const [from, to] of [
      ['runtime/cli/local/a.ts', 'runtime/plane/main.ts'],
      ['runtime/cli/local/a.ts', 'runtime/host/main.ts'],
      ['runtime/plane/reconcile/a.ts', 'controllers/a/a.ts'],
      ['runtime/plane/store/a.ts', 'runtime/plane/state/a.ts'],
      ['runtime/host/a.ts', 'appliers/a.ts'],
      ['runtime/web/a.ts', 'runtime/protocol/a.ts'],
      ['runtime/demo/a.ts', 'runtime/plane/state/a.ts'],
    ])
      expect(await importing(from, to), `${from} → ${to}`).to.eql([]);
  });

  it('sees every form of import', async () => {
    for (const code of [
      "import type { A } from '../plane/main.ts';",
      "export { a } from '../plane/main.ts';",
      "export * from '../plane/main.ts';",
      "await import('../plane/main.ts');",
      "type A = typeof import('../plane/main.ts');",
      'await import(`../${name}/main.ts`);',
    ])
      expect(await lint('runtime/host/a.ts', code), code).to.have.length(1);
  });

  it('leaves no code of the control plane in the host, and none of either in `mesh --help`', async () => {
    const options = {
      bundle: true,
      write: false,
      metafile: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    } as const;
    const { metafile } = await build({ ...options, entryPoints: ['runtime/host/main.ts'] });
    const held = Object.keys(metafile.inputs);
    expect(held).to.include('runtime/host/host.ts');
    expect(held.filter((path) => /^(runtime\/(plane|cli)|controllers)\//.test(path))).to.eql([]);
    const { metafile: cli } = await build({ ...options, entryPoints: ['runtime/cli/main.ts'] });
    const loaded = new Set(['runtime/cli/main.ts']);
    for (const path of loaded)
      for (const each of cli.inputs[path]?.imports ?? []) if (each.kind === 'import-statement') loaded.add(each.path);
    expect([...loaded]).to.include('commander');
    expect([...loaded].filter((path) => /^runtime\/(plane|host)\/|^zod$/.test(path))).to.eql([]);
  });
});
