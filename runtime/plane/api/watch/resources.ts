import { setTimeout as pause } from 'node:timers/promises';
import { digestOfBytes } from '../../../../resources/digest.ts';
import type { Manifest, Subject, SubjectKind } from '../../../protocol/api/status.ts';
import { mapInSlices } from '../../status/cache/tracker.ts';
import type { Trust } from '../../status/conditions.ts';
import { manifestOf } from '../../status/manifest.ts';
import type { Records } from '../../status/records.ts';
import { statusOf } from '../../status/status.ts';
import type { Asked } from '../../status/subject.ts';
import { subjectsOf } from '../../status/subjects.ts';
import { hasOwnColumns, rowOf, type Summary, summaryOf } from '../../status/summary.ts';
import type { Context } from '../context.ts';
import type { Item } from './watch.ts';

/** For the controllers to finish with an edit, so that it shows as one change. */
const SETTLE = 1000;

/** Each once, and again whenever it changes. The cache gives the same summary for as long as nothing in it has. */
export async function* watchResources(
  topic: 'resources' | 'manifests',
  asked: Asked[],
  selects: (summary: Summary) => boolean,
  { tracker: open, signal }: Context,
): AsyncGenerator<Item> {
  const tracker = open();
  const { records } = tracker;
  let sent: Map<string, Subject & { version: unknown; late?: string }> | undefined;
  for (;;) {
    const late = await tracker.catchUp(new Map(tracker.marks), performance.now() + SETTLE, signal);
    const [began, seen] = [performance.now(), tracker.version];
    const now: typeof sent = new Map();
    const item: Item = { type: 'changes', whole: !sent, rows: [], manifests: [], gone: [] };
    const visit = (subject: Subject): void => {
      const [ref, summary] = [`${subject.kind}/${subject.name}`, summaryOf(records, subject)];
      if (!selects(summary) || now.has(ref)) return;
      const version =
        topic === 'manifests'
          ? records.derive(manifestDigest, ref)
          : hasOwnColumns(subject.kind)
            ? JSON.stringify(rowOf(records, summary, { late }))
            : summary;
      const before = sent?.get(ref);
      now.set(ref, { ...subject, version, late: late[0] });
      if (before?.version === version && before.late === late[0]) return;
      if (topic === 'manifests') item.manifests.push(manifestAt(records.look(), ref, { late }));
      else item.rows.push(rowOf(records, summary, { late }));
    };
    await mapInSlices(subjectsOf(records, asked), visit, signal);
    for (const [ref, { kind, name }] of sent ?? []) if (!now.has(ref)) item.gone.push({ kind, name });
    sent = now;
    const took = performance.now() - began;
    if (item.whole || item.rows.length + item.manifests.length + item.gone.length > 0) yield item;
    // Going through a large mesh at every commit would take the processor from the controllers.
    await pause(Math.min(3 * took, 10 * SETTLE), undefined, { signal });
    await tracker.next(seen, late.length > 0 ? SETTLE : 60_000, signal);
  }
}

function manifestAt(records: Records, ref: string, plane: Trust): Manifest {
  const [kind, name = ''] = ref.split(/\/(.*)/s);
  return manifestOf(records, statusOf(records, { kind: kind as SubjectKind, name }), plane);
}

function manifestDigest(records: Records, ref: string): string {
  return digestOfBytes(JSON.stringify(manifestAt(records, ref, { late: [] })));
}
