import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { resources } from '../../../../resources/records/resource.ts';
import { defineRecord, documentOf } from '../../../../resources/sdk/record.ts';
import { cachedState } from '../../../../runtime/plane/state/cache.ts';
import { fileBacking } from '../../../../runtime/plane/state/files.ts';
import { memoryBacking } from '../../../../runtime/plane/state/memory.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { scratch } from '../../../support/folder.ts';
import { resource, startPlane } from '../../../support/plane.ts';
import { backingContract } from './contract.ts';
import { counters, KEYS } from './counters.ts';

const notes = defineRecord({ name: 'note', rank: 1, writer: 'notes' });
const put = (state, key) => state.put('note', [{ type: notes, key, document: documentOf(notes, key, {}) }]);

/** As a backing on another machine is: nothing can be read directly, and calls and answers take their time, in order. */
function distant(backing) {
  let wire = Promise.resolve();
  const send = (work) => {
    const sent = wire.then(() => new Promise(setImmediate)).then(work);
    wire = sent.catch(() => undefined);
    return sent;
  };
  const call = (work) => send(work).then((answer) => send(() => answer));
  return {
    content: backing.content,
    follow(journal, follower) {
      const late = (name) => [name, (...args) => void send(() => follower[name](...args))];
      const remote = send(() =>
        backing.follow(journal, Object.fromEntries(['loaded', 'committed', 'resumed'].map(late))),
      );
      return {
        load: (types) => call(async () => (await remote).load(types)),
        stop: () => void remote.then((subscription) => subscription.stop()),
      };
    },
    takeOver(journal) {
      const remote = send(() => backing.takeOver(journal));
      return {
        token: remote.then(({ token }) => token),
        commit: (...args) => call(async () => (await remote).commit(...args)),
      };
    },
  };
}

describe('the backing in files', () => {
  backingContract(() => {
    const folder = scratch();
    return () => fileBacking(folder);
  });

  it('goes on writing when its journals are deleted, unless a later writer has come since', async () => {
    const folder = scratch();
    const wipe = () => rmSync(join(folder, 'journal'), { recursive: true });
    const earlier = openState(folder, [notes]);
    wipe();
    await put(earlier, 'a');
    wipe();
    await new Promise((resolve) => setTimeout(resolve, 5));
    await put(openState(folder, [notes]), 'b');
    expect(await put(earlier, 'c').catch((error) => error)).to.include({ code: 'SUPERSEDED' });
    expect(openState(folder).keys(notes)).to.deep.equal(['a', 'b']);
  });

  it('leaves nothing behind of earlier writers', async () => {
    const folder = scratch();
    for (const key of ['a', 'b', 'c']) await put(openState(folder, [notes]), key);
    expect(readdirSync(join(folder, 'journal/.writers/note'), { recursive: true })).to.have.length(1);
  });

  it('loses no committed write and damages no record when its writer is killed', async () => {
    const folder = scratch();
    const program = join(import.meta.dirname, 'endless-writer.ts');
    for (const delay of [0, 5]) {
      const writer = execa(process.execPath, ['--import=tsx', program, folder], { reject: false, stdin: 'ignore' });
      writer.stdout.once('data', () => setTimeout(() => writer.kill('SIGKILL'), delay));
      const { stdout, stderr, signal } = await writer;
      expect(signal, stderr).to.equal('SIGKILL');
      const committed = Number(stdout.split('\n').at(-1));
      const found = openState(folder).list(counters);
      expect(found.map(({ key }) => key)).to.deep.equal(KEYS);
      for (const { value } of found) expect(value?.n).to.be.within(committed, committed + 1);
    }
  });

  it('ends a control plane that has been taken over from, before it admits an edit', async () => {
    const plane = await startPlane();
    try {
      const later = openState(plane.state, [resources.Node]);
      plane.save({ 'ace.yaml': resource('Node', 'ace') });
      expect(await plane.up.ended).to.include({ exitCode: 2 });
      expect(plane.up.log).to.include('Another process has taken over writing the resource records');
      expect(later.keys(resources.Node)).to.deep.equal([]);
    } finally {
      await plane.close();
    }
  });
});

describe('the backing in memory', () => {
  backingContract(() => {
    const backing = memoryBacking();
    return () => backing;
  });
});

describe('a backing that answers only after a while', () => {
  backingContract(() => {
    const backing = memoryBacking();
    return () => distant(backing);
  });

  it('never takes a type that is not loaded for an empty one', () => {
    const state = cachedState(distant(memoryBacking()));
    for (const read of [() => state.get(notes, 'a'), () => state.list(notes), () => state.watch([notes], () => {})])
      expect(read).to.throw('note records were read before they were loaded');
  });
});
