// npm run compare -- FOLDER. Each Compose file in it, and each folder with one, runs under Compose and through the import.
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import '../hooks.ts';
import { openLab } from '../lab.ts';
import { batchesOf } from './batches.ts';
import type { Model } from './model.ts';
import { type Comparison, openOracle } from './oracle.ts';

const [given, ...only] = process.argv.slice(2);
if (!given || !statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
  console.error('Usage: npm run compare -- FOLDER [NAME…]');
  process.exit(2);
}
const isProject = (path: string): boolean =>
  statSync(path).isDirectory()
    ? readdirSync(path).some((it) => /^(docker-)?compose\.ya?ml$/.test(it))
    : /\.ya?ml$/.test(path);
const sources = readdirSync(given)
  .filter((name) => only.length === 0 || only.includes(parse(name).name))
  .map((name) => resolve(given, name))
  .filter(isProject);

const lab = await openLab('compare');
const oracle = await openOracle(lab);
const total = { alike: 0, noted: 0, differing: 0, failed: 0 };
const fail = (name: string, message: string): void => {
  total.failed++;
  console.log(`${name}: not compared\n${message.slice(0, 1500).replace(/^/gm, '  ')}`);
};
const models: Model[] = [];
for (const source of sources) {
  const name = parse(source)
    .name.toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  await oracle.read(place(source, `/srv/projects/${name}`)).then(
    (model) => models.push(model),
    (error: Error) => fail(name, error.message),
  );
}
for (const batch of batchesOf(models)) {
  const found = await oracle.compare(batch).catch((error: Error) => error);
  for (const model of batch) {
    const name = parse(model.folder).name;
    if (found instanceof Error) fail(name, found.message);
    else if (found.failures.has(model)) fail(name, found.failures.get(model)!);
    else report(name, model, found);
  }
  await oracle.clear(batch);
}
await lab.close();
console.log(
  `\n${total.alike} alike, ${total.noted} differ as noted, ${total.differing} differ without a note, ${total.failed} not compared`,
);
process.exit(total.differing + total.failed > 0 ? 1 : 0);

function report(name: string, model: Model, found: Comparison): void {
  const isOwn = (fact: string): boolean => fact.startsWith(`${model.name}/`);
  const differences = found.differences.filter(({ fact }) => isOwn(fact));
  const silent = differences.filter(({ note }) => !note);
  total[silent.length > 0 ? 'differing' : differences.length > 0 ? 'noted' : 'alike']++;
  const facts = [...found.facts.keys()].filter(isOwn).length;
  console.log(`${name}: ${facts} facts, ${differences.length} differ, ${silent.length} without a note`);
  for (const { fact, compose, mesh } of silent) console.log(`  ${fact}\n    Compose: ${compose}\n    mesh:    ${mesh}`);
  for (const note of new Set(differences.flatMap(({ note }) => note ?? []))) console.log(`  noted: ${note}`);
}

/** A stand-in cannot have the digest of the real image, so digests are taken out. */
function place(source: string, folder: string): string {
  const outside = join(oracle.reference.root, folder);
  mkdirSync(outside, { recursive: true });
  cpSync(source, statSync(source).isDirectory() ? outside : join(outside, 'compose.yaml'), { recursive: true });
  for (const file of readdirSync(outside).filter((it) => /compose.*\.ya?ml$/.test(it)))
    writeFileSync(join(outside, file), readFileSync(join(outside, file), 'utf8').replace(/@sha256:[0-9a-f]{64}/g, ''));
  return folder;
}
