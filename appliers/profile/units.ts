// systemd's units as their files have them. That starts no process, and shows what the next boot will do.
import { namesIn, textOrNone } from './proc.ts';

/** Of two files with one name, the one in the earlier folder counts. */
const FOLDERS = [
  '/etc/systemd/system',
  '/run/systemd/system',
  '/run/systemd/generator',
  '/usr/local/lib/systemd/system',
  '/usr/lib/systemd/system',
  '/lib/systemd/system',
];
const ACTIVE = 'invocation:';

/** The units that are active now, or that something wants at boot. */
export function wantedUnits(root: string): string[] {
  const enabled = FOLDERS.flatMap((folder) =>
    namesIn(root + folder)
      .filter((name) => /\.(wants|requires)$/.test(name))
      .flatMap((name) => namesIn(`${root}${folder}/${name}`)),
  );
  return [...new Set([...enabled, ...activeUnits(root)])];
}

export function activeUnits(root: string): string[] {
  return namesIn(`${root}/run/systemd/units`).flatMap((name) =>
    name.startsWith(ACTIVE) ? name.slice(ACTIVE.length) : [],
  );
}

/** Each value of a key in a unit and its drop-ins. An empty one clears those before it. */
export function settingOf(root: string, unit: string, key: string): string[] {
  const dropIns = new Map<string, string>();
  for (const folder of FOLDERS.toReversed()) {
    const below = `${root}${folder}/${unit}.d`;
    for (const name of namesIn(below)) if (name.endsWith('.conf')) dropIns.set(name, `${below}/${name}`);
  }
  const text = [
    FOLDERS.map((folder) => textOrNone(`${root}${folder}/${unit}`)).find(Boolean) ?? '',
    ...[...dropIns.keys()].sort().map((name) => textOrNone(dropIns.get(name)!)),
  ].join('\n');
  const lines = text.matchAll(new RegExp(`^[ \\t]*${key}[ \\t]*=(.*)`, 'gm'));
  const values = [...lines].map(([, value = '']) => value.trim());
  return values.slice(values.lastIndexOf('') + 1);
}
