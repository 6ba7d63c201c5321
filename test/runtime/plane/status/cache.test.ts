import { expect } from 'chai';
import sinon from 'sinon';
import { GRACE } from '../../../../resources/presence.ts';
import { recordTypes } from '../../../../resources/records/index.ts';
import { Tracker } from '../../../../runtime/plane/status/cache/tracker.ts';
import { latestEvents } from '../../../../runtime/plane/status/events.ts';
import { judge } from '../../../../runtime/plane/status/goal.ts';
import { meshGraph } from '../../../../runtime/plane/status/graph.ts';
import { holdsIn } from '../../../../runtime/plane/status/holds.ts';
import { overviewOf } from '../../../../runtime/plane/status/overview.ts';
import { Records } from '../../../../runtime/plane/status/records.ts';
import { namesOf } from '../../../../runtime/plane/status/subjects.ts';
import { rowOf, summaryOf } from '../../../../runtime/plane/status/summary.ts';
import { descriptionsOf } from '../../../../runtime/plane/status/views/description.ts';
import { subjectKinds } from '../../../../runtime/protocol/api/wording.ts';
import { dice as seeded } from '../../../simulation/dice.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import { app, file, healthy, proxies, routed, twoNodes } from '../../cli/describe/meshes.ts';

const db = (more = {}) => file('Assignment', 'db', { module: 'postgres', node: 'ace', ...more });
const needsDb = { requires: { 'postgres-database': { env: { DB: 'host' } } } };
const store = {
  ...twoNodes,
  ...proxies,
  ...db(),
  ...app('forge', { module: needsDb }),
  ...app('web', { module: routed('web') }),
};
const without = (files) => Object.fromEntries(Object.keys(files).map((path) => [path, null]));

/** `opened` lists the records that it has read. While `deaf`, it hears of no change. */
function track(state) {
  const tracked = { opened: [], deaf: false };
  const get = (type, key) => (tracked.opened.push(`${type.name}/${key}`), state.get(type, key));
  tracked.tracker = new Tracker({ get, keys: (type) => state.keys(type) }, (types, listener) => {
    tracked.tell = listener;
    const stop = state.watch(types, ({ journal, mark, changes }) => {
      const notices = changes.map(({ type, key, document }) => ({ type, key, deleted: !document }));
      if (!tracked.deaf) listener({ journal, mark, changes: notices });
    });
    return { catchUp: () => undefined, stop };
  });
  return tracked;
}

function finish(steps) {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** Each answer that the API gives from the cache. `look` is for what it reads afresh. */
const answers = {
  overview: (records) => overviewOf(records, healthy),
  rows: (records) =>
    subjectKinds.flatMap((kind) =>
      namesOf(records, kind).map((name) => rowOf(records, summaryOf(records, { kind, name }), healthy)),
    ),
  verdict: (records) => judge(records, { subjects: 'all', until: 'ready' }),
  graph: meshGraph,
  holds: holdsIn,
  events: (records) => finish(latestEvents(records, { since: 0, warnings: false, limit: 20 })),
  pages: (_records, look) => [...descriptionsOf(look, [{ kind: 'Node' }, { kind: 'Route' }], healthy)],
};

describe('the status that is kept', () => {
  let clock;
  beforeEach(() => (clock = sinon.useFakeTimers({ now: Date.now(), toFake: ['Date'] })));
  afterEach(() => clock.restore());

  for (const seed of [1, 2, 3]) {
    it(`equals one that is worked out afresh, whatever happens (seed ${seed})`, async function () {
      this.timeout(60_000);
      const dice = seeded(seed);
      const mesh = await memoryMesh(store);
      const tracked = track(mesh.state);
      const node = () => dice.pick(['ace', 'hub']);
      const name = () => dice.pick(['web', 'blog', 'forge']);
      const answering = (answer) => ((mesh.answer = answer), mesh.settle());
      const happenings = {
        edit: () => mesh.save(app(name(), { node: node(), image: dice.pick(['web:1', 'web:2']) })),
        route: () => mesh.save(app(name(), { nodes: 'all', module: routed(dice.pick(['web', 'www'])) })),
        bind: () => mesh.save(app(name(), { node: node(), module: needsDb })),
        remove: () => mesh.save(without(dice.pick([app(name()), db(), file('Node', 'bee'), proxies]))),
        misspell: () => mesh.save(dice.pick([app(name(), { nod: 'ace' }), { 'bad.yaml': 'kind: Node\n\tx' }])),
        suspend: () => mesh.save(db({ suspend: true })),
        add: () => mesh.save(file('Node', 'bee')),
        hold: () => mesh.save(file('Mesh', 'home', { suffix: dice.pick(['lan', 'home']) })),
        confirm: () => mesh.confirm(),
        mend: () => mesh.save({ ...store, 'bad.yaml': null }),
        crash: () => answering((_node, { type }) => (type === 'container' ? { state: 'failed' } : undefined)),
        recover: () => answering(undefined),
        disconnect: () => mesh.link(node(), {}, { connected: false, since: Date.now() }),
        connect: () => mesh.link(node(), { vitals: undefined }),
        fill: () => mesh.link(node(), { vitals: { fullDisks: ['/'] } }),
        skew: () => mesh.link(node(), {}, { clockAhead: dice.pick([-3, 3, 731]) * 86_400_000 }),
        wait: () => clock.tick(dice.pick([GRACE / 2, GRACE, 400 * 86_400_000])),
        rewind: () => clock.setSystemTime(Date.now() - GRACE),
        audit: () => finish(tracked.tracker.records.audit()),
        async miss() {
          tracked.deaf = true;
          await dice.pick([happenings.bind, happenings.remove])();
          tracked.deaf = false;
          tracked.tell({ journal: '', changes: [], lost: recordTypes });
        },
      };
      const history = [];
      const order = Object.keys(happenings).flatMap((it) => [it, it]);
      while (order.length > 0) {
        history.push(...order.splice(dice.below(order.length), 1));
        await happenings[history.at(-1)]();
        const [{ records }, fresh] = [tracked.tracker.refresh(), new Records(mesh.state)];
        // What is not asked for now goes on to meet further changes while it is out of date.
        for (const [what, answer] of Object.entries(answers).filter(() => dice.chance(0.7))) {
          const [kept, expected] = [answer(records, () => records.look()), answer(fresh, () => fresh)];
          expect(kept, `${what} after ${history.join(', ')}`).to.eql(expected);
        }
      }
    });
  }

  it('turns Unknown when the grace is over, with no commit, and wakes those who watch', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web') });
    const { tracker } = track(mesh.state);
    const status = () => summaryOf(tracker.records, { kind: 'Assignment', name: 'web' }).ready.status;
    await mesh.link('ace', {}, { connected: false, since: Date.now() });
    clock.tick(GRACE - 5);
    expect(status()).to.equal('True');
    const woken = tracker.next(tracker.refresh().version, 3_600_000);
    clock.tick(5);
    await woken;
    expect(status()).to.equal('Unknown');
  });

  it('opens no record of an app that an edit has not touched', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web'), ...app('blog', { node: 'hub' }) });
    const { tracker, opened } = track(mesh.state);
    const openedBy = (answer) => ((opened.length = 0), answer(tracker.refresh().records), opened.join(' '));
    expect(openedBy(answers.overview)).to.include('backend/blog.hub');
    expect(openedBy(answers.overview)).not.to.match(/web|blog/);
    await mesh.save(app('web', { image: 'web:2' }));
    expect(openedBy(answers.overview)).to.include('backend/web.ace').and.not.include('blog');
  });
});
