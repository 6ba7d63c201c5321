import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { loadStoreTools, locate, storeOf } from '../../plane/main.ts';
import type { Prediction } from '../../protocol/api/routes/diff.ts';
import { placeOf } from '../../protocol/api/wording.ts';
import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';
import { jsonOf } from '../describe/text/data.ts';
import { print } from '../describe/text/lines.ts';
import { warnOf } from '../describe/text/trouble.ts';
import { differs, reportOf } from './report.ts';
import { withRevision } from './revision.ts';

export interface DiffOptions extends Where {
  revision?: string;
  full?: boolean;
  output?: 'json';
}

/** `target` is a folder or, failing that, a git revision of the store. */
export async function diff(target: string | undefined, options: DiffOptions): Promise<void> {
  if ((target === undefined) === (options.revision === undefined)) {
    throw new Failure(
      'Name one folder or one git revision to compare the mesh with.',
      'For example `mesh diff ../draft` or `mesh diff HEAD~1`.',
    );
  }
  const api = apiOf(options);
  warnOf(await api.call('GET /v1/plane', {}));
  const { packStore } = await loadStoreTools();
  const predict = (dir: string): Promise<Prediction> =>
    api.duplex('POST /v1/diff', { folder: resolve(dir) }, { stdin: packStore(dir) });
  const { store, state } = locate(options);
  const isFolder = target !== undefined && statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const prediction = await (isFolder
    ? predict(target)
    : withRevision(storeOf(state) ?? store, options.revision ?? target!, predict));
  // Before printing, so that a closed pipe does not turn "differs" into success.
  process.exitCode = differs(prediction) ? 1 : 0;
  if (options.output === 'json') process.stdout.write(jsonOf(dataOf(prediction)));
  else if (differs(prediction)) print(reportOf(prediction, options.full));
  else print([['Nothing would change.']], process.stderr);
}

function dataOf({ troubles, ...rest }: Prediction): object {
  const problems = troubles.map(({ trouble: { cause, position }, affects }) => {
    return { reason: cause.reason, message: cause.message, fix: cause.fix, at: position && placeOf(position), affects };
  });
  return { ...rest, problems };
}
