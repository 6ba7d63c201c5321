import type { Where } from '../cli/command.ts';
import { openMesh } from './open.ts';
import { frame, shapeLines, statesOf, wantedBy } from './pages/common.ts';
import { overview } from './pages/overview.ts';
import { lookAtPlane } from './plane.ts';
import { Records } from './records.ts';
import { requireStatus, statusesOf } from './status/subjects.ts';
import { parseSubjects } from './subject.ts';
import { print, section } from './text/lines.ts';

export async function describe(words: string[], where: Where): Promise<void> {
  const asked = words.length > 0 ? parseSubjects(words) : undefined;
  const opened = openMesh(where);
  const plane = await lookAtPlane(opened);
  const records = new Records(opened.state);
  if (!asked) return print(overview(records, plane));
  const statuses = asked.flatMap(({ kind, name }) => (name === undefined ? statusesOf(records, kind) : [requireStatus(records, { kind, name })]));
  for (const status of statuses) {
    const parts = status.chains.flat();
    print(frame(status, plane, { facts: { States: statesOf(parts) }, body: section('Shapes', shapeLines(records, wantedBy(parts))) }));
  }
}
