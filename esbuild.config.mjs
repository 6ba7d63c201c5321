// Each runtime/<folder>/main.ts becomes dist/<folder>.cjs. A process loads only the bundles that it imports, so the
// host holds no controller and `mesh --help` holds little more than its own text.
import { chmodSync, copyFileSync, existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const root = import.meta.dirname;
const entries = readdirSync(join(root, 'runtime')).filter((name) => existsSync(join(root, 'runtime', name, 'main.ts')));

const separateEntries = {
  name: 'separate-entries',
  setup(builder) {
    builder.onResolve({ filter: /\/main\.ts$/ }, ({ kind, path, resolveDir }) => {
      if (kind === 'entry-point') return undefined;
      return { path: `./${basename(dirname(resolve(resolveDir, path)))}.cjs`, external: true };
    });
    // Megabytes that need no bundling, and that the executable leaves out.
    builder.onResolve({ filter: /^postject$/ }, () => ({ path: './postject.cjs', external: true }));
  },
};

await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(entries.map((name) => [name, `runtime/${name}/main.ts`])),
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  supported: { 'dynamic-import': false },
  external: ['bufferutil', 'utf-8-validate'],
  define: { 'import.meta.url': 'bundleUrl' },
  banner: { js: 'const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  plugins: [separateEntries],
  logLevel: 'warning',
});
chmodSync(join(root, 'dist/cli.cjs'), 0o755);
copyFileSync(createRequire(import.meta.url).resolve('postject'), join(root, 'dist/postject.cjs'));
copyFileSync(join(root, 'resources/substrate.lock'), join(root, 'dist/substrate.lock'));
