import { expect } from 'chai';
import { doneLines } from '../../../../runtime/cli/describe/wait.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import {
  app,
  described,
  description,
  file,
  got,
  judged,
  proxies,
  readyOf,
  routed,
  twoNodes,
} from '../../cli/describe/meshes.ts';

const db = (more = {}) =>
  file('Assignment', 'db', { module: 'postgres', node: 'ace', endpoints: { sql: { reach: 'mesh' } }, ...more });
const requires = { 'postgres-database': { env: { DB: 'host' } } };
const forge = (more = {}) => app('forge', { node: 'hub', module: { ...routed('git'), requires }, ...more });
const filter = file('Assignment', 'nftables', { module: 'nftables', node: 'ace', holds: ['mesh-filter'] });
const store = { ...twoNodes, ...proxies, ...filter, ...db(), ...forge(), ...app('web', { module: routed('web') }) };
const LONG_AGO = Date.parse('2020-01-02T03:04:05Z');

describe('what Ready rests on', () => {
  let mesh;
  const isWell = (...words) => description(mesh.state, words).well;
  const verdicts = (...names) => names.map((name) => readyOf(mesh, 'Assignment', name).status);
  const firstTrouble = () => described(mesh).split('\n')[3];
  const crashing =
    (part, report) =>
    (_node, { role }) =>
      role?.startsWith(part) ? { state: 'failed', ...report } : undefined;

  before(async () => (mesh = await memoryMesh(store)));
  afterEach(async () => {
    mesh.answer = undefined;
    for (const node of ['ace', 'hub']) await mesh.link(node, { vitals: undefined });
    await mesh.save(store);
    expect(isWell(), described(mesh)).to.equal(true);
  });

  it('raises no alarm about the apps of a node that has only just gone', async () => {
    await mesh.link('ace', {}, { connected: false, since: Date.now() + 9000 });
    expect(verdicts('db', 'forge', 'web')).to.eql(['True', 'True', 'True']);
  });

  for (const [how, presence] of Object.entries({
    disconnected: { connected: false, since: LONG_AGO },
    silent: { silentSince: LONG_AGO },
  })) {
    it(`calls all on a ${how} node unknown, says what may be down, and changes nothing`, async () => {
      const declared = mesh.history.length;
      await mesh.link('ace', {}, presence);
      expect(verdicts('db', 'forge', 'web', 'hub')).to.eql(['Unknown', 'Unknown', 'Unknown', 'True']);
      expect(readyOf(mesh, 'Assignment', 'db').lastTransitionTime).to.equal('2020-01-02T03:04:05Z');
      expect(readyOf(mesh, 'Route', 'web').status).to.equal('Unknown');
      expect(readyOf(mesh, 'Node', 'ace')).to.include({ status: 'False', reason: 'Disconnected' });
      const { conditions, instances } = got(mesh, 'Assignment', 'db').status;
      expect(conditions.find(({ type }) => type === 'Running').status).to.equal('Unknown');
      expect(instances[0]).to.include({ ready: false, state: 'unknown' });
      expect(described(mesh))
        .to.include('1 problem (1/2 nodes and 1/6 assignments ready, 5 unknown)')
        .and.include('Apps that may be down: db, web\n')
        .and.include('Their consumers: forge\n')
        .and.include('Names that may be down: git.hub.internal, web.hub.internal\n');
      expect(judged(mesh, 'assignment/forge').findings).to.have.length(1);
      expect(judged(mesh, 'all', { skipAway: true })).to.deep.include({ findings: [], skipped: ['ace'] });
      expect([isWell(), isWell('web'), isWell('assignment/hub')]).to.eql([false, false, true]);
      expect(mesh.history).to.have.length(declared);
    });
  }

  it('calls what runs on nodes unknown while the control plane is down, however that ended', () => {
    const down = { running: false, late: [], faults: [] };
    const ready = (kind, name) => got(mesh, kind, name, down).status.conditions[0];
    expect(ready('Assignment', 'db')).to.include({ status: 'Unknown', reason: 'ControlPlaneDown' });
    expect([ready('Node', 'ace').status, ready('Module', 'postgres').status]).to.eql(['Unknown', 'True']);
  });

  it('calls a route unknown whose serving node is away', async () => {
    await mesh.link('hub', {}, { connected: false, since: LONG_AGO });
    expect([readyOf(mesh, 'Route', 'web').status, ...verdicts('db')]).to.eql(['Unknown', 'True']);
  });

  it('calls the containers under a runtime that hangs unknown, and nothing else there', async () => {
    await mesh.link('ace', { vitals: { runtime: { since: LONG_AGO, cause: 'it hangs' } } });
    expect(verdicts('db', 'forge', 'caddy')).to.eql(['Unknown', 'Unknown', 'True']);
    expect(firstTrouble()).to.include('docker on ace has not answered since 2020-01-02T03:04:05Z: it hangs');
    expect(judged(mesh, 'all', { skipAway: true }).findings).to.eql([]);
  });

  it('names a full disk first, and as the cause of what fails for it', async () => {
    mesh.answer = crashing('web', { message: 'it exited', facts: { logs: ['write: No space left on device'] } });
    await mesh.link('ace', { vitals: { fullDisks: ['/var/lib/docker'] } });
    expect(described(mesh)).to.include('1 problem').and.not.include('Correct the');
    expect(firstTrouble()).to.include('the disk of /var/lib/docker on ace is full');
  });

  it('holds a consumer and its route no readier than the provider, and a route than its app', async () => {
    mesh.answer = crashing('db', { reason: 'Unhealthy', message: 'it does not answer' });
    await mesh.settle();
    expect(readyOf(mesh, 'Assignment', 'forge')).to.include({ status: 'False', reason: 'Unhealthy' });
    expect(readyOf(mesh, 'Route', 'forge')).to.include({ status: 'False', reason: 'Unhealthy' });
    expect(described(mesh)).to.include('1 problem');
    mesh.answer = crashing('web', { reason: 'Unhealthy' });
    await mesh.settle();
    expect(['web', 'forge'].map((name) => readyOf(mesh, 'Route', name).status)).to.eql(['False', 'True']);
  });

  it('holds a consumer and a relayed app not ready whose tunnel carries nothing', async () => {
    await mesh.save(file('Assignment', 'wireguard', { module: 'wireguard', nodes: 'all', holds: ['mesh-overlay'] }));
    const lost = { state: 'failed', message: 'pings go unanswered' };
    mesh.answer = (_node, { when }) => (when?.probe?.command ? lost : undefined);
    await mesh.settle();
    expect(verdicts('db', 'forge', 'web')).to.eql(['True', 'False', 'False']);
    expect(readyOf(mesh, 'Route', 'web').message).to.include('ace does not reach hub through the tunnel');
    expect(firstTrouble()).to.include('hub does not reach ace through the tunnel');
    await mesh.save({ 'wireguard.assignment.yaml': null });
  });

  it("does not hold a provider's bad edit against its consumer", async () => {
    await mesh.save(db({ env: { NO_SUCH: 'x' } }));
    expect(verdicts('db', 'forge')).to.eql(['False', 'True']);
  });

  it('shows and counts what is suspended as that, and waits for it no longer', async () => {
    await mesh.save(db({ suspend: true }));
    expect(readyOf(mesh, 'Assignment', 'db')).to.include({ status: 'False', reason: 'Suspended' });
    const verdict = judged(mesh, 'assignment/db');
    expect([verdict.findings, doneLines(verdict, 'ready', false)]).to.eql([[], ['assignment/db is suspended']]);
    expect(readyOf(mesh, 'Assignment', 'forge')).to.include({ status: 'False', reason: 'ProviderSuspended' });
    expect(described(mesh))
      .to.include('4/6 assignments ready, 1 suspended')
      .and.match(/db +Suspended +0\/1/);
    await mesh.save(forge({ suspend: true }));
    expect(described(mesh)).to.include('all that should run is ready');
    expect(readyOf(mesh, 'Route', 'forge')).to.include({ status: 'False', reason: 'Suspended' });
    expect([isWell(), judged(mesh, 'all').findings]).to.eql([true, []]);
  });
});
