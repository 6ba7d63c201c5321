import { installs } from '../../../../resources/records/install.ts';
import { resources } from '../../../../resources/records/resource.ts';
import type { statusRoutes } from '../../../protocol/api/routes/status.ts';
import { sendRequest } from '../../../protocol/rpc/control.ts';
import { mapInSlices } from '../../status/cache/tracker.ts';
import { prepare } from '../../status/cache/upkeep.ts';
import { declarationOf } from '../../status/declaration.ts';
import { meshGraph, piecesOf } from '../../status/graph.ts';
import { holdsIn } from '../../status/holds.ts';
import { manifestOf } from '../../status/manifest.ts';
import { overviewOf } from '../../status/overview.ts';
import type { Records } from '../../status/records.ts';
import { keysWith } from '../../status/skim.ts';
import { statusOf } from '../../status/status.ts';
import { parseSubjects } from '../../status/subject.ts';
import { namesOf } from '../../status/subjects.ts';
import { rowOf } from '../../status/summary.ts';
import { syncStore } from '../../status/sync.ts';
import { descriptionsOf } from '../../status/views/description.ts';
import { recordDescriptionOf, requireRecordType } from '../../status/views/record.ts';
import type { Handlers } from '../context.ts';
import { observe, recordsOf } from '../observe.ts';
import { pastEvents, requireNamed, select } from '../selection.ts';
import { watch } from '../watch/watch.ts';

const HOLDS_TIMEOUT = 20_000;

export const statusHandlers: Handlers<typeof statusRoutes> = {
  'GET /v1/plane': (_input, context) => observe(context),

  async 'GET /v1/overview'({ limit }, context) {
    const plane = await observe(context);
    return overviewOf(await prepare(context.tracker(), context.signal), plane, limit);
  },

  async 'GET /v1/resources'(input, context) {
    const { plane, asked, found } = await select(input, context);
    return { plane, asked, items: await mapInSlices(found, ({ records, summary }) => rowOf(records, summary, plane)) };
  },

  async 'GET /v1/manifests'(input, context) {
    const { plane, asked, found } = await select(input, context);
    const items = await mapInSlices(
      found,
      ({ summary }) => {
        const records = context.tracker().records.look();
        return manifestOf(records, statusOf(records, summary), plane);
      },
      context.signal,
    );
    return { plane, asked, items };
  },

  async 'GET /v1/descriptions'({ subject }, context) {
    const plane = await observe(context);
    const cache = context.tracker().records;
    const asked = parseSubjects(subject, cache);
    const descriptions = descriptionsOf(() => cache.look(), asked, plane);
    return { plane, asked, items: await mapInSlices(descriptions, (each) => each, context.signal) };
  },

  async 'GET /v1/events'({ subject, ...filter }, context) {
    const plane = await observe(context);
    const asked = subject.length > 0 ? parseSubjects(subject, recordsOf(context)) : [];
    requireNamed(context, asked);
    return { plane, items: await pastEvents(context, asked, filter) };
  },

  async 'GET /v1/graph'(_input, context) {
    const plane = await observe(context);
    return { plane, graph: meshGraph(await prepare(context.tracker(), context.signal, piecesOf)) };
  },

  'GET /v1/names'({ kind }, context) {
    const records = recordsOf(context);
    const deleted = new Set(kind === 'Instance' ? [] : keysWith(records, resources[kind], 'deleted'));
    return { names: namesOf(records, kind).filter((name) => !deleted.has(name)) };
  },

  async 'GET /v1/action-names'({ sort }, context) {
    const records = recordsOf(context);
    const each = (assignment: string): string[] =>
      records.derive(actionsOf, assignment)[sort].map((name) => `${assignment}/${name}`);
    return { names: (await mapInSlices(namesOf(records, 'Assignment'), each, context.signal)).flat() };
  },

  async 'GET /v1/holds'(_input, context) {
    const { folder, signal } = context;
    recordsOf(context);
    await syncStore(folder, performance.now() + HOLDS_TIMEOUT, 0);
    const tracker = context.tracker().refresh();
    await tracker.catchUp(new Map(tracker.marks), performance.now() + HOLDS_TIMEOUT, signal);
    return { items: holdsIn(await prepare(tracker, signal)) };
  },

  async 'POST /v1/holds/{id}/confirm'({ id }, { folder }) {
    const { at } = await sendRequest(folder, { kind: 'confirm', subject: id });
    return { at };
  },

  async 'GET /v1/records'({ type: word, key: given }, context) {
    await observe(context);
    const [cache, type] = [context.tracker().records, requireRecordType(word)];
    const keys = given.length > 0 ? given : cache.keys(type);
    return { items: await mapInSlices(keys, (key) => recordDescriptionOf(cache.look(), type, key), context.signal) };
  },

  async 'GET /v1/declaration'({ node }, context) {
    const plane = await observe(context);
    return { plane, declaration: declarationOf(context.tracker().records.look(), node, context.state.content) };
  },

  'GET /v1/watch': watch,
};

function actionsOf(records: Records, assignment: string): Record<'jobs' | 'capabilities', string[]> {
  const { jobs = {}, capabilities = {} } = records.value(installs, records.instancesOf(assignment)[0] ?? '') ?? {};
  return { jobs: Object.keys(jobs), capabilities: Object.keys(capabilities) };
}
