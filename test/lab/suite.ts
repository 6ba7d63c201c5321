// npm run test:lab -- [NAME...]. Lab tests mostly wait, so a few files run side by side, each in a process of its own.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fastq from 'fastq';
import './hooks.ts';

const here = import.meta.dirname;
const lanes = Number(process.env.MESH_LAB_LANES ?? 3);
const names = process.argv.slice(2);
const files = (
  names.length > 0
    ? names.map((name) => `${name}.lab.ts`)
    : readdirSync(here).filter((file) => file.endsWith('.lab.ts'))
)
  // The longest first, so that none is left to run alone at the end.
  .sort((a, b) => weightOf(b) - weightOf(a));

/** A file's size, but for those that are short and take minutes. */
function weightOf(file: string) {
  return /^(faults|outages|apps-.*)\.lab/.test(file) ? Number.MAX_SAFE_INTEGER : statSync(join(here, file)).size;
}

async function run(file: string) {
  const options = { cwd: join(here, '../..'), preferLocal: true, all: true, reject: false, stdin: 'ignore' } as const;
  const { all, failed, durationMs } = await execa(
    'mocha',
    ['--config', join(here, 'mocharc.json'), join(here, file)],
    options,
  );
  console.log(`${all.trimEnd()}\n== ${file} ${failed ? 'FAILED after' : 'took'} ${Math.round(durationMs / 1000)} s`);
  const count = (word: string) => Number(new RegExp(`^ +(\\d+) ${word}`, 'm').exec(all)?.[1] ?? 0);
  return { passed: count('passing'), failed: Math.max(count('failing'), failed ? 1 : 0), skipped: count('pending') };
}

const queue = fastq.promise(run, lanes);
const results = await Promise.all(files.map((file) => queue.push(file)));
const total = (part: 'passed' | 'failed' | 'skipped') => results.reduce((sum, result) => sum + result[part], 0);
console.log(`\nlab: ${total('passed')} passed, ${total('failed')} failed, ${total('skipped')} skipped`);
process.exitCode = total('failed') > 0 ? 1 : 0;
