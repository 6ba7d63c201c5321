// Each runtime/**/<folder>/main.ts becomes dist/<folder>.cjs. A process loads only the bundles that it imports, so the
// host holds no controller and `mesh --help` holds little more than its own text.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const root = import.meta.dirname;
const entries = readdirSync(join(root, 'runtime'), { recursive: true }).filter((path) => basename(path) === 'main.ts');
const entryPoints = Object.fromEntries(entries.map((path) => [basename(dirname(path)), `runtime/${path}`]));
if (Object.keys(entryPoints).length < entries.length) throw new Error('Two folders with a main.ts have one name.');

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

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints,
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  write: false,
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

for (const { path, contents } of outputFiles) put(basename(path), contents);
put('postject.cjs', readFileSync(createRequire(import.meta.url).resolve('postject')));
put('substrate.lock', readFileSync(join(root, 'resources/substrate.lock')));

/** Whole or not at all, and only if it differs: something may be running from dist/, or copying it. */
function put(name, bytes) {
  const path = join(root, 'dist', name);
  if (existsSync(path) && readFileSync(path).equals(bytes)) return;
  const temporary = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(temporary, bytes, { mode: name === 'cli.cjs' ? 0o755 : 0o644 });
  renameSync(temporary, path);
}
