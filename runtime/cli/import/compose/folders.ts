// A folder of the project that a container writes to becomes a data directory, which starts with what the folder has.
import type { Stats } from 'node:fs';
import { basename, join } from 'node:path';
import type { Service } from '../draft.ts';
import { holdsSecret } from '../secrecy.ts';
import { type Copy, copyFolder, few, statOf } from './disk.ts';
import { addData, inPlace, type Mount } from './mounts.ts';
import type { Project } from './project.ts';

/** It goes into the store, and so into git. */
const MOST = { entries: 1000, bytes: 16 * 2 ** 20 };
/** A copy of these, without owners, modes and empty folders, is no database that its server would start on. */
const SERVER_FILE = /(^|\/)(PG_VERSION|ibdata1|WiredTiger)$/;

export function carryFolderAsData(project: Project, service: Service, mount: Mount, path: string): void {
  const { draft, data } = project;
  const { field, source, target } = mount;
  const [stats, known] = [statOf(path), data.has(path)];
  const owner = service.spec.user || !stats ? undefined : ownerOf(stats);
  const name = addData(project, service, { ...mount, owner }, path, basename(path));
  const fix = `Import a project that runs on the node with --adopt. ${inPlace(name)}`;
  const tell = (start: string): void => {
    const whose = owner ?? "the container's user";
    draft.notes.add(
      'differs',
      field,
      `${target} is the data directory ${name}, which belongs to ${whose}${start}`,
      fix,
    );
  };
  if (known) return tell('');
  if (!stats) return tell(` and starts empty, as ${source} is not there`);
  const copy = copyOf(project, path, MOST);
  if (!copy || copy.unreadable || [...copy.files.keys()].some((it) => SERVER_FILE.test(it))) {
    const cause = !copy ? 'is too large for a module' : copy.unreadable ? 'cannot all be read' : 'holds a database';
    return draft.notes.add('blocks', field, `${source} ${cause}, so the data directory ${name} would start empty`, fix);
  }
  const place = draft.pathOf(`data/${name}/`);
  for (const [below, file] of copy.files) draft.files.set(`data/${name}/${below}`, file);
  tell(copy.files.size > 0 ? ` and starts with a copy of ${source}, in ${place}` : ' and starts empty');
  const left = [...copy.left, ...copy.repositories];
  if (left.length > 0) draft.notes.add('dropped', field, `${few(left)} in ${source} could not be copied`, fix);
  if (copy.closed.length > 0)
    draft.notes.add('differs', field, `${few(copy.closed)} will be readable by every user of the container`, fix);
  const secret = [...copy.files].filter(([, { bytes }]) => holdsSecret(Buffer.from(bytes).toString()));
  if (secret.length > 0)
    draft.notes.add('plain', field, `in ${place}, ${few(secret.map(([below]) => below))} may hold a secret`, fix);
}

/** Without the files of variables and secrets, which count as left behind. */
export function copyOf({ draft, loader }: Project, path: string, most: typeof MOST): Copy | undefined {
  const withheld: string[] = [];
  const copy = copyFolder(path, most, (below) => {
    const full = join(path, below);
    const skipped =
      loader.confidential.has(full) || basename(below) === 'node_modules' || full === draft.destination.folder;
    return skipped && withheld.push(below) > 0;
  });
  return copy && { ...copy, left: [...withheld, ...copy.left] };
}

/** A container sees the owner that the folder has here. Where anybody may write, the image's user is the better guess. */
function ownerOf({ uid, gid, mode }: Stats): string | undefined {
  return uid === 0 || mode & 0o002 ? undefined : `${uid}:${gid}`;
}
