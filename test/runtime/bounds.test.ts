import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { requests } from '../../resources/records/link.ts';
import { recordTypes } from '../../resources/records/index.ts';
import { pathsOf } from '../../runtime/host/paths.ts';
import { collect } from '../../runtime/plane/link/collector.ts';
import { Table } from '../../runtime/plane/link/table.ts';
import { openState } from '../../runtime/plane/state/open.ts';
import { eventually } from '../support/eventually.ts';
import { writeFiles } from '../support/folder.ts';
import { assigned, moduleOf, script } from '../support/modules.ts';
import { resource, startPlane } from '../support/plane.ts';

const EDITS = 8;
const DAY = 24 * 60 * 60_000;

/** Each edition has content of its own, a path of its own, and a hook that is far too talkative. */
const edition = (number) =>
  moduleOf(
    'site',
    {},
    {
      files: null,
      [`files/etc/site/${number}`]: `edition ${number}\n`.repeat(10_000),
      'hooks/files/after': script('seq 30000'),
    },
  );

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name), { throwIfNoEntry: false })?.isFile(),
  );
const bytesIn = (folder) => filesIn(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

describe(`after ${EDITS} edits`, function () {
  this.timeout(240_000);
  let plane, host, first;
  const sweepDaysLater = (days) =>
    collect(plane.state, new Table(openState(plane.state), requests, {}), Date.now() + days * DAY);
  const measure = () => ({
    hostFiles: filesIn(host).length,
    hostBytes: bytesIn(host),
    records: filesIn(join(plane.state, 'records')).length,
    content: filesIn(join(plane.state, 'content')).length,
  });

  before(async () => {
    plane = await startPlane({ 'ace.yaml': resource('Node', 'ace'), ...edition(10), ...assigned('site') });
    host = pathsOf(plane.root('ace')).state;
    await plane.join('ace');
    await plane.ready();
    // The spare follows a moment behind, so the first one may be of an inventory that was still growing.
    first = await eventually(() => {
      const [inventory, spare] = ['inventory', 'inventory.spare'].map((it) =>
        readFileSync(join(host, `${it}.json`), 'utf8'),
      );
      expect(spare).to.equal(inventory).and.to.contain('30000').and.to.contain('"output"');
      return measure();
    });
    for (let number = 11; number <= 10 + EDITS; number++) {
      plane.save(edition(number));
      await eventually(() => expect(readdirSync(plane.root('ace', '/etc/site'))).to.deep.equal([`${number}`]), {
        interval: 10,
      });
    }
    await plane.ready();
  });
  after(() => plane?.close());

  it("a host's state is as large as after the first", async () => {
    await eventually(() => {
      const { hostFiles, hostBytes } = measure();
      expect(hostFiles).to.equal(first.hostFiles);
      expect(hostBytes).to.be.below(first.hostBytes * 1.1);
    });
  });

  it('the control plane has as many records, and each has a dozen events at most', () => {
    const documents = recordTypes.flatMap((type) => openState(plane.state).list(type));
    expect(measure().records).to.equal(first.records);
    expect(Math.max(...documents.map(({ events = [] }) => events.length))).to.equal(12);
    expect(Math.max(...documents.map((document) => JSON.stringify(document).length))).to.be.below(64 * 1024);
  });

  it('old content, and the temporary files of a killed process, are gone a day later', async () => {
    writeFiles(plane.state, { 'records/release/.0123.tmp': '{', 'content/.4567.tmp': 'edition' });
    expect(measure().content).to.be.above(first.content + EDITS);
    await sweepDaysLater(1.1);
    expect(measure()).to.include({ content: first.content, records: first.records });
  });

  it('both have logged a few short lines for each', () => {
    for (const { log } of [plane.up, plane.hosts.get('ace')]) expect(log.length).to.be.within(EDITS, EDITS * 2000);
  });
});
