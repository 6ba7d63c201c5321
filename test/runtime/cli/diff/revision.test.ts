import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execaSync } from 'execa';
import { withRevision } from '../../../../runtime/cli/diff/revision.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';

describe('a git revision of the store', () => {
  let repository, store;
  const git = (...args) =>
    execaSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.org', ...args], { cwd: repository }).stdout;
  const refusal = (folder, revision) =>
    withRevision(folder, revision, async () => 'lent').catch(({ message }) => message);

  before(() => {
    repository = scratch({ 'other.txt': '', 'mesh/a.yaml': 'one', 'mesh/m/jobs/é': '#!/bin/sh\n' });
    store = join(repository, 'mesh');
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'one'],
    ])
      git(...args);
    writeFiles(store, { 'a.yaml': 'two', 'b.yaml': 'new' });
    git('add', 'mesh/a.yaml');
  });

  it("is the store's own folder as it was, and leaves the repository alone", async () => {
    const status = git('status', '--porcelain');
    const folder = await withRevision(store, 'HEAD', async (copy) => {
      expect(readdirSync(copy)).to.eql(['a.yaml', 'm']);
      expect(readFileSync(join(copy, 'a.yaml'), 'utf8')).to.equal('one');
      expect(statSync(join(copy, 'm/jobs/é')).mode & 0o100).to.equal(0o100);
      return copy;
    });
    expect(existsSync(folder)).to.equal(false);
    expect(git('status', '--porcelain')).to.equal(status);
  });

  it('is refused with the cause where there is none', async () => {
    for (const revision of ['nope', '--help'])
      expect(await refusal(store, revision)).to.include('has no such revision');
    expect(await refusal(scratch(), 'HEAD')).to.include('is in no git repository');
  });
});
