import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { eventually } from '../../../support/eventually.ts';
import { cliPath, resource, startPlane } from '../../../support/plane.ts';

const motd = (text) => ({
  'motd.yaml': resource('Assignment', 'motd', { module: 'motd', node: 'ace', env: { TEXT: text } }),
});
const store = {
  'ace.yaml': resource('Node', 'ace'),
  'motd/module.yaml': resource('Module', 'motd', { env: { TEXT: '', KEY: { generate: { bytes: 16 } } } }),
  'motd/files/etc/motd.liquid': '{{ env.TEXT }}',
  'motd/files/etc/key.liquid': '{{ env.KEY }}',
  ...motd('one'),
};

describe("the operator's commands, on real processes", function () {
  this.timeout(120_000);
  let plane;
  const cli = (...args) => plane.cli(...args, { reject: false });
  const onAce = (path) => readFileSync(plane.root('ace', path), 'utf8');
  const shell = (script, env = {}) =>
    execa('bash', ['-c', `mesh() { "${process.execPath}" "${cliPath}" "$@"; }; ${script}`], {
      env: { ...plane.env, ...env },
      reject: false,
    });

  before(async () => {
    plane = await startPlane(store);
  });
  after(() => plane.close());

  it('wait gives up at its timeout with the cause, and otherwise waits for a node to join', async () => {
    const early = await cli('wait', '--all', '--timeout', '0');
    expect(early.exitCode).to.equal(1);
    expect(early.stderr).to.include('ace has not joined yet').and.include('mesh token create ace');
    const waiting = plane.spawn('wait', 'assignment/motd', '--timeout', '90s');
    await eventually(() => expect(waiting.log).to.include('assignment/motd: ace has not joined yet'));
    await plane.join('ace');
    expect(await waiting.ended).to.include({ exitCode: 0 });
    expect(onAce('etc/motd')).to.equal('one');
  });

  it('wait covers an edit that was saved just before it, which the watchers see too', async () => {
    const watchers = [plane.spawn('get', 'assignments', '--watch', '-o', 'json'), plane.spawn('events', '--watch')];
    await eventually(() =>
      expect(watchers.map(({ log }) => log).join())
        .to.include('"generation":1')
        .and.include('Installed'),
    );
    for (const text of ['two', 'three']) {
      plane.save({ ...motd(text), 'flag.yaml': resource('Assignment', 'flag', { module: {}, node: 'ace' }) });
      expect(await cli('wait', ...(text === 'two' ? ['assignments'] : []), 'motd', '--timeout', '60s')).to.include({
        exitCode: 0,
        stdout: 'assignment/motd is ready',
      });
      expect(onAce('etc/motd')).to.equal(text);
    }
    await eventually(() => expect(watchers[0].log).to.include('"generation":3'));
    await eventually(() => expect(watchers[1].log).to.include('flag is admitted on ace'));
    await Promise.all(watchers.map((watcher) => watcher.stop()));
  });

  it('get and render print data without secrets, and "no" is exit code 1', async () => {
    const [got, rendered, missing, misused] = await Promise.all([
      cli('get', 'Assignment/motd', '-o', 'json'),
      cli('render', 'ace', '-o', 'json'),
      cli('get', 'node', 'nope'),
      cli('get', 'nodes', '-o', 'xml'),
    ]);
    expect(JSON.parse(got.stdout).status.conditions[0]).to.include({
      type: 'Ready',
      status: 'True',
      observedGeneration: 3,
    });
    expect(JSON.parse(rendered.stdout).shapes.find(({ id }) => id === 'file:/etc/motd')).to.include({
      type: 'file',
      content: 'three',
    });
    expect(rendered.stdout).to.include('(secret)').and.not.include(onAce('etc/key'));
    expect([missing.exitCode, missing.stdout, misused.exitCode]).to.eql([1, '', 2]);
  });

  it('diff exits 1 where a folder differs, and 0 where it does not', async () => {
    const draft = join(plane.folder, 'draft');
    await execa('cp', ['-r', plane.store, draft]);
    writeFileSync(join(draft, 'motd.yaml'), motd('four')['motd.yaml']);
    const [other, same] = await Promise.all([cli('diff', draft), cli('diff', plane.store)]);
    expect(other.stdout).to.match(/On ace\n +change +file \/etc\/motd[^]*-three[^]*\+four/);
    expect([other.exitCode, same.exitCode, same.stdout, onAce('etc/motd')]).to.eql([1, 0, '', 'three']);
  });

  it('colours only a terminal, is quiet on a closed pipe, and completes names in bash', async () => {
    const onTerminal = (env) =>
      execa('script', ['-qec', `"${process.execPath}" "${cliPath}" get nodes`, '/dev/null'], {
        env: { ...plane.env, TERM: 'xterm', ...env },
        stdin: 'ignore',
      });
    const [coloured, uncoloured, piped, completed] = await Promise.all([
      onTerminal({ NO_COLOR: '' }),
      onTerminal({ NO_COLOR: '1' }),
      shell('mesh describe modules | true; echo "${PIPESTATUS[0]}"; mesh get nodes'),
      shell(
        'source <(mesh completion bash); COMP_WORDS=(mesh wait assignment/m); COMP_CWORD=2; ' +
          '_mesh; echo "${COMPREPLY[@]}"',
      ),
    ]);
    expect([coloured, uncoloured, piped].map(({ stdout }) => stdout.includes('\x1b['))).to.eql([true, false, false]);
    expect([piped.stdout[0], piped.stderr, completed.stdout]).to.eql(['0', '', 'assignment/motd']);
  });

  it('wait fails at once on a hold, which confirm lets go only when told to', async () => {
    plane.save({ 'mesh.yaml': resource('Mesh', 'home', { suffix: 'lan' }), 'flag.yaml': null });
    const held = await cli('wait', '--all', '--timeout', '10m');
    expect(held.stderr).to.include('suffix from internal to lan').and.include('mesh confirm');
    const unasked = await cli('confirm');
    expect([held.exitCode, unasked.exitCode]).to.eql([1, 1]);
    expect(unasked.stdout).to.include('suffix from internal to lan');
    expect((await cli('confirm', '--yes')).stdout).to.include('Confirmed 1 change.');
    await plane.ready();
    expect(onAce('etc/mesh/names.json')).to.include('"suffix": "lan"');
    expect(await cli('wait', 'assignment/flag', '--for', 'deleted')).to.include({ exitCode: 0 });
  });

  it('get does not call an edit ready that a stopped controller has not seen', async () => {
    const { pid } = (await plane.ps()).find(({ name }) => name === 'controllers');
    process.kill(pid, 'SIGSTOP');
    try {
      plane.save(motd('five'));
      await eventually(async () => {
        const { stdout, stderr } = await cli('get', 'assignment', 'motd');
        expect(stdout).to.match(/motd +Pending/);
        expect(stderr).to.include('process');
      });
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  });

  it('describe and get work with the control plane down, and say so; wait cannot', async () => {
    await plane.stop();
    const [described, got, waited] = await Promise.all([
      cli('describe'),
      cli('get', 'nodes'),
      cli('wait', '--all', '--timeout', '0'),
    ]);
    expect(described.stdout).to.match(
      /Trouble\n {2}✗ the control plane is not running.*\n +Fix: Start it with `mesh up`/,
    );
    expect(got.stdout).to.match(/^ace /m);
    expect([got.stderr, waited.stderr].join()).to.match(/not running[^]*not running/);
    expect([described.exitCode, got.exitCode, waited.exitCode]).to.eql([0, 0, 2]);
  });
});
