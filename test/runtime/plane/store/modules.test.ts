import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { LIMITS } from '../../../../resources/parse/limits.ts';
import { formatProblem } from '../../../../resources/parse/problem.ts';
import { loadStore } from '../../../../runtime/plane/store/load.ts';
import { scratch } from '../../../support/folder.ts';
import { document } from './samples.ts';

const script = '#!/bin/sh\n';
const app = 'containers: {app: {image: web}}';

function load(spec, files = {}, prepare = (_folder) => undefined) {
  const all = { 'module.yaml': document('Module', 'forge', `{${spec}}`), ...files };
  const store = scratch(Object.fromEntries(Object.entries(all).map(([path, text]) => [`forge/${path}`, text])));
  prepare(join(store, 'forge'));
  const { resources, problems, blobs } = loadStore(store);
  const content = resources.find(({ name }) => name === 'forge')?.content;
  const text = (path, variant = content.base) => Buffer.from(blobs.get(variant.files[path].blob)).toString();
  return { content, problems, said: problems.map(formatProblem).join('\n'), text };
}

describe("a module's folder", () => {
  it('has the features that it contains', () => {
    const programs = [
      'daemon/run',
      'capabilities/backup',
      'jobs/gc',
      'migrations/10-b',
      'migrations/9-a',
      'migrations/db/001-x',
      'provisioner/grant',
      'hooks/files/after',
    ];
    const { content, said } = load(`${app}, requires: {db: {}}, provides: {git: {}}`, {
      ...Object.fromEntries(programs.map((path) => [path, script])),
      'files/etc/motd.liquid': '{{ node.name }}',
      'files/root/.profile': '',
      'files/etc/.motd.liquid.swp': '',
      'config/app/etc/app.yaml': 'not: a resource',
      'images/app/Dockerfile': 'FROM scratch',
      'jobs/.gitkeep': '',
      'README.md': '',
      LICENSE: '',
    });
    expect(said).to.equal('');
    expect(content.base.features).to.deep.equal({
      files: ['etc/motd.liquid', 'root/.profile'],
      config: { app: ['etc/app.yaml'] },
      daemon: true,
      capabilities: ['backup'],
      jobs: ['gc'],
      migrations: ['9-a', '10-b'],
      provisionMigrations: { db: ['001-x'] },
      provisioner: { grant: true, revoke: false, purge: false },
      images: ['app'],
      hooks: { files: { before: false, after: true } },
    });
  });

  it('has the digest of its content as its version', () => {
    const digest = (spec, files) => load(spec, files).content.base.digest;
    const first = digest(app, { 'files/a': '1' });
    expect(digest(` ${app} `, { 'files/a': '1', 'README.md': 'words' })).to.equal(first);
    expect([
      digest(app, { 'files/a': '2' }),
      digest(app, { 'files/b': '1' }),
      digest('', { 'files/a': '1' }),
    ]).not.to.include(first);
  });

  it('makes a script work that was saved with CRLF, a byte order mark and no run bit', () => {
    const { content, text } = load('', {
      'daemon/run': '\ufeff#!/bin/sh\r\necho hi\r\n',
      'files/etc/dos.ini': 'a\r\n',
    });
    expect(text('daemon/run')).to.equal('#!/bin/sh\necho hi\n');
    expect(content.base.files['daemon/run'].executable).to.equal(true);
    expect(text('files/etc/dos.ini')).to.equal('a\r\n');
  });

  it('lays a selection over the module, with its module.yaml as a merge patch', () => {
    const { content, text } = load(`${app}, env: {A: 1, B: 2}`, {
      'files/a': 'base',
      'files/b': 'base',
      'selections/gpu/module.yaml': 'spec: {env: {A: null, C: 1.10}, containers: {app: {gpus: all}}}',
      'selections/gpu/files/a.liquid': 'gpu',
      'selections/plain/files/c': '',
    });
    const { gpu, plain } = content.selections;
    expect(gpu.spec.env).to.deep.equal({ B: '2', C: '1.10' });
    expect(gpu.spec.containers.app).to.include({ image: 'web', gpus: 'all' });
    expect(gpu.features.files).to.deep.equal(['a.liquid', 'b']);
    expect(text('files/a.liquid', gpu)).to.equal('gpu');
    expect(plain.features.files).to.deep.equal(['a', 'b', 'c']);
    expect(content.base.features.files).to.deep.equal(['a', 'b']);
  });

  it('follows a link that stays inside it', () => {
    const { text } = load('', { 'files/a': 'text' }, (folder) => symlinkSync('a', join(folder, 'files/b')));
    expect(text('files/b')).to.equal('text');
  });

  const link = (target) => (folder) => symlinkSync(target, join(folder, 'files/b'));
  const mistakes = [
    ['a written version', /module.yaml:4:8 .*\n.*digest/, 'version: 2'],
    ['an unknown folder', /forge\/file\/a:1:1 .*\n.*Did you mean "files"/, '', { 'file/a': '', 'file/b': '' }],
    ['a resource inside it', /forge\/web.yaml:1:1 .*\n.*move it out/, '', { 'web.yaml': '' }],
    [
      'a hook for a feature that it lacks',
      /hooks\/daemon\/after:1:1 .*has no daemon/,
      '',
      { 'hooks/daemon/after': script },
    ],
    ['a link that leaves it', /files\/b:1:1 this link leaves/, '', { 'files/a': '' }, link('../..')],
    ['a link to nothing', /files\/b:1:1 .*link to nothing/, '', { 'files/a': '' }, link('gone')],
    ['a link in a circle', /files\/b:1:1 .*leads back/, '', { 'files/a': '' }, link('.')],
    ['a pipe', /neither a file nor a folder/, '', {}, (folder) => execFileSync('mkfifo', [join(folder, 'pipe')])],
    ['a program with no #! line', /jobs\/gc:1:1 .*no #! line/, 'jobs: {gc: {}}', { 'jobs/gc': 'echo' }],
    ['a program with a hostile name', /cannot name a program/, '', { 'jobs/a b;c': script }],
    ['a path with a newline', /control character/, '', { 'files/a\nb': '' }],
    ['a migration with no number', /has no number/, '', { 'migrations/first': script }],
    ['two migrations with one number', /same number/, '', { 'migrations/1-a': script, 'migrations/001-b': script }],
    [
      'migrations for nothing that it requires',
      /names nothing that this module requires/,
      '',
      { 'migrations/db/1-a': script },
    ],
    ['config for no container', /Did you mean "app"/, app, { 'config/ap/x': '' }],
    ['a broken template', /files\/a.liquid:2:3 not a valid Liquid/, '', { 'files/a.liquid': 'fine\n  {% if a %}' }],
    ['a file that is also a template', /both a file and a template/, '', { 'files/a': '', 'files/a.liquid': '' }],
    ['a mode for a file that is not there', /"etc\/x" is not a file under files/, 'files: {etc/x: {mode: 0600}}'],
    ['a job with no program', /"gc" is not a file under jobs/, 'jobs: {gc: {}}'],
    [
      'a schedule that is none',
      /schedule is not a schedule/,
      'jobs: {gc: {schedule: "61 * * * *"}}',
      { 'jobs/gc': script },
    ],
    ['a build with no Dockerfile', /images\/app\/Dockerfile/, 'containers: {app: {build: app}}'],
    [
      'a cycle of containers',
      /a -> b -> a/,
      'containers: {a: {image: x, dependsOn: [b]}, b: {image: x, dependsOn: [a]}}',
    ],
    ['an undeclared variable', /"X" is not a variable/, 'containers: {a: {image: x, env: [X]}}'],
    ["one of the mesh's own seats", /mesh-\* seats/, 'seats: [{name: mesh-mine}]'],
    [
      'a mistake in a selection',
      /selections\/gpu\/module.yaml:2:22 in selection gpu, .*\n.*"gpus"/,
      app,
      { 'selections/gpu/module.yaml': 'spec:\n  containers: {app: {gpu: all}}' },
    ],
    [
      'more than a module may hold',
      /more than 128 MiB/,
      '',
      { 'files/a': '' },
      (folder) => truncateSync(join(folder, 'files/a'), LIMITS.moduleBytes + 1),
    ],
  ];
  for (const [what, expected, ...rest] of mistakes) {
    it(`is refused for ${what}`, () => {
      const { content, problems, said } = load(...rest);
      expect(said).to.match(expected);
      expect(problems.map(({ kind, name }) => `${kind}/${name}`)).to.deep.equal(['Module/forge']);
      expect(content).to.equal(undefined);
    });
  }
});
