import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { assigned, moduleOf } from '../support/modules.ts';
import { resource, startPlane } from '../support/plane.ts';
import { type Figure, type Options, record, type Samples, timings } from './figures.ts';

const EDITS = 360;
const TEMPLATES = 400;
const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const site = moduleOf(
  'site',
  { env: { VALUE: '0' } },
  many(20, (index) => [`files/etc/site/${index}.liquid`, `${'#'.repeat(500)}\n{{ env.VALUE }}`]),
);
const slow = moduleOf(
  'slow',
  {},
  many(TEMPLATES, (index) => [
    `files/etc/slow/${index}.liquid`,
    `{% for i in (1..9000) %}{% assign a = i %}{% endfor %}${index}`,
  ]),
);

/** What slow templates do to an unrelated edit, and how the state grows in ten minutes of edits. */
export async function edits({ rounds }: Options): Promise<Figure[]> {
  const plane = await startPlane({ 'ace.yaml': resource('Node', 'ace'), ...site, ...assigned('site') });
  const [samples, sizes]: [Samples, string[]] = [{}, []];
  let value = 0;
  const edit = async (): Promise<number> => {
    const started = performance.now();
    plane.save(assigned('site', { env: { VALUE: `v${++value}` } }));
    await arrived(plane, '/etc/site/0', `v${value}`);
    return performance.now() - started;
  };
  const time = async (how: string): Promise<void> => {
    for (let round = 0; round < rounds; round++) record(samples, 'an edit', how, (await pause(200), await edit()));
  };
  try {
    await plane.join('ace');
    await plane.ready();
    await time('alone');
    plane.save({ ...slow, ...assigned('slow') });
    await time(`beside ${TEMPLATES} slow templates`);
    await arrived(plane, '/etc/slow/0', '0');
    plane.save({ 'slow.yaml': null, 'modules/slow': null });
    for (let count = 1; count <= EDITS; count++) {
      await Promise.all([edit(), pause(600_000 / EDITS)]);
      if (count % 40 === 0) sizes.push(megabytesIn(plane.state));
    }
  } finally {
    await plane.close();
  }
  return [
    ...timings(samples, 'an edit'),
    { work: 'MB of state, every 40 edits', measured: '', note: sizes.join(', ') },
  ];
}

function arrived(plane, path: string, text: string): Promise<void> {
  const look = (): void => {
    if (!readFileSync(plane.root('ace', path), 'utf8').endsWith(text)) throw new Error(`${path} is old`);
  };
  return eventually(look, { interval: 5, timeout: 300_000 });
}

function megabytesIn(folder: string): string {
  const sizeOf = (name): number => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
  return (readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + sizeOf(name), 0) / 1e6).toFixed(1);
}
