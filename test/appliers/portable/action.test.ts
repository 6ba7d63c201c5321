import * as fs from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { expect } from 'chai';
import { textOrNone } from '../../../appliers/profile/proc.ts';
import { eventually } from '../../support/eventually.ts';
import { useHosts } from './real-host.ts';

const sh = (script) => ['sh', '-c', script];
const action = (script, when, more = {}) => ({ id: 'action:a', type: 'action', command: sh(script), when, ...more });
const COUNT = 'printf x >> runs';

describe('an action', () => {
  const start = useHosts();
  const reportOf = (host) => host.report({ id: 'action:a' });

  it('runs once for a key, across restarts and changes, and is undone on removal', async () => {
    const host = start();
    const undo = sh('printf "$WORD" > undone');
    await host.declare(action(`${COUNT}; echo hello`, { once: true, key: '1' }));
    await host.boot();
    await host.declare(action(COUNT, { once: true, key: '1' }));
    expect([host.read('runs'), reportOf(host).facts.output, reportOf(host).facts.lastRun.exitCode]).to.eql([
      'x',
      'hello',
      0,
    ]);
    await host.declare(action(COUNT, { once: true, key: '2' }, { undo, env: { WORD: 'bye' } }));
    await host.declare();
    expect([host.read('runs'), host.read('undone')]).to.eql(['xx', 'bye']);
  });

  it('finds our programs below the root, and gets its secrets byte for byte without reporting them', async () => {
    const host = start({
      'bin/ours': '#!/bin/sh\nprintf %s "$MESH_NODE $KEY $(cat)" > "$MESH_ROOT/got"; echo "no $KEY" >&2; exit 3',
    });
    await host.declare(
      action('', { once: true }, { command: ['/bin/ours'], env: { KEY: { plain: "it's $ecret" } }, stdin: 'in' }),
    );
    expect(host.read('got')).to.equal("ace it's $ecret in");
    expect(reportOf(host)).to.include({ state: 'failed', message: 'it exited with 3: no [redacted]' });
  });

  it('runs when its check fails, and fails if that does not help', async () => {
    const host = start();
    await host.declare(action(`${COUNT}; touch made`, { check: sh('test -e made') }));
    const sweep = () => host.engine.sweep().then(() => host.engine.rest());
    await sweep();
    fs.rmSync(host.path('made'));
    await sweep();
    expect([host.read('runs'), reportOf(host).state]).to.eql(['xx', 'ready']);
    await host.declare(action('true', { check: ['false'] }));
    expect(reportOf(host).reason).to.equal('CheckFails');
  });

  it('runs again when a file says so', async () => {
    const host = start();
    const file = (content) => ({
      id: 'file:/f',
      type: 'file',
      path: '/f',
      form: 'whole',
      content,
      restarts: ['action:a'],
    });
    await host.declare(action('cat f >> runs', { once: true }), file('1'));
    await host.declare(action('cat f >> runs', { once: true }), file('2'));
    expect(host.read('runs')).to.equal('12');
  });

  it('has its last run as its state, where it runs every so often', async () => {
    const host = start({ well: 'fine' });
    await host.declare(action('cat well || { echo ill; exit 1; }', { every: 50 }));
    expect(reportOf(host)).to.deep.include({ state: 'ready', facts: { output: 'fine' } });
    fs.rmSync(host.path('well'));
    await eventually(() => expect([reportOf(host).state, reportOf(host).facts.output]).to.eql(['failed', 'ill']));
  });

  it('is ended at its timeout, with all that it started', async () => {
    const host = start();
    await host.declare(action('sleep 100 & echo $! > pid; wait', { once: true }, { timeout: 200 }));
    expect(reportOf(host).reason).to.equal('TimedOut');
    expect(textOrNone(`/proc/${host.read('pid').trim()}/cmdline`)).to.equal('');
  });

  it('runs on its schedule, and is ready whatever the run did', async () => {
    const host = start();
    await host.declare(action('exit 4', { schedule: '* * * * * *' }));
    await eventually(() => expect([reportOf(host).state, reportOf(host).facts.lastRun.exitCode]).to.eql(['ready', 4]));
  });

  it('makes up once for the runs that it missed', async () => {
    const host = start();
    await host.declare(action(COUNT, { schedule: '0 3 29 2 *' }));
    expect(host.read('runs')).to.equal(undefined);
    host.disk = host.disk.replace(/"at":\d+/, '"at":1000');
    await host.boot();
    await eventually(() => expect(reportOf(host).facts.lastRun.exitCode).to.equal(0));
    await host.boot();
    expect(host.read('runs')).to.equal('x');
  });

  it('never overlaps a run of itself', async () => {
    const host = start();
    await host.declare(action('until test -e go; do sleep 0.02; done', { schedule: '0 3 29 2 *' }));
    const call = () => host.appliers.action.call(host.desired.shapes[0], [], {});
    const first = call();
    expect(await call().catch(({ message }) => message)).to.include('never overlap');
    fs.writeFileSync(host.path('go'), '');
    expect((await first).exitCode).to.equal(0);
  });

  it("is called with the caller's arguments and streams", async () => {
    const host = start();
    await host.declare(action('echo "$0"; cat; exit 5', { called: true }));
    const stdout = new PassThrough();
    const { exitCode } = await host.appliers.action.call(host.desired.shapes[0], ['a b'], {
      stdin: Readable.from(['in']),
      stdout,
    });
    expect([exitCode, String(stdout.read())]).to.eql([5, 'a b\nin']);
  });
});
