import { scanOnce } from '../../runtime/plane/store/load.ts';
import { scratch, writeFiles } from '../support/folder.ts';

const folder = scratch();
const parsed = new Map();

/** What the store's scanner makes of one unit's files. Each distinct unit is written and parsed once. */
export function parseUnit(path, files) {
  const key = JSON.stringify(files);
  if (!parsed.has(key)) {
    writeFiles(folder, files);
    parsed.set(key, scanOnce(folder).get(path));
    writeFiles(folder, { [path]: null });
  }
  return { ...parsed.get(key) };
}
