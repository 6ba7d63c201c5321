import { statSync } from 'node:fs';
import { Failure } from '../../../resources/failure.ts';
import { settings } from '../../../resources/records/node.ts';
import type { Where } from '../command.ts';
import { callControl } from '../../protocol/rpc/control.ts';
import { warnOf } from '../describe/text/trouble.ts';
import { type Opened, openMesh } from '../../plane/status/open.ts';
import { apiOf } from '../api.ts';
import { Records } from '../../plane/status/records.ts';
import { placeOf } from '../../protocol/api/wording.ts';
import { jsonOf } from '../describe/text/data.ts';
import { print } from '../describe/text/lines.ts';
import { requireIdentity } from '../../plane/keys/identity.ts';
import { differs, predict, type Prediction } from '../../plane/diff/predict.ts';
import { reportOf } from './report.ts';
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
  const opened = openMesh(options);
  const plane = await apiOf(options).call('GET /v1/plane', {});
  warnOf(plane);
  const live = {
    state: opened.state,
    identity: requireIdentity(opened.folder),
    listen: await listenOf(opened, plane.running),
  };
  const store = new Records(opened.state).store?.folder ?? options.store ?? '.';
  const isFolder = target !== undefined && statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const prediction = await (isFolder
    ? predict(live, target)
    : withRevision(store, options.revision ?? target!, (dir) => predict(live, dir)));
  // Before printing, so that a closed pipe does not turn "differs" into success.
  process.exitCode = differs(prediction) ? 1 : 0;
  if (options.output === 'json') process.stdout.write(jsonOf(dataOf(prediction)));
  else if (differs(prediction)) print(reportOf(prediction, options.full));
  else print([['Nothing would change.']], process.stderr);
}

/** Where hosts dial when the Mesh does not say. */
async function listenOf({ folder, state }: Opened, running: boolean): Promise<string | undefined> {
  const { link, linkWritten } = state.get(settings, 'mesh')?.value ?? {};
  return linkWritten && running ? callControl<string>(folder, 'supervisor', 'listen').catch(() => link) : link;
}

function dataOf({ troubles, ...rest }: Prediction): object {
  const problems = troubles.map(({ trouble: { cause, position }, affects }) => {
    return { reason: cause.reason, message: cause.message, fix: cause.fix, at: position && placeOf(position), affects };
  });
  return { ...rest, problems };
}
