import { expect } from 'chai';
import { backends } from '../../../../resources/records/backend.ts';
import { parseSelector } from '../../../../runtime/plane/status/label-selector.ts';
import { stageTypes } from '../../../../resources/records/index.ts';
import { loadStages } from '../../../../runtime/plane/reconcile/controllers.ts';
import { admitStore } from '../../../../runtime/plane/store/admit.ts';
import { systemFile } from '../../../../runtime/plane/store/starter.ts';
import { writeFiles } from '../../../support/folder.ts';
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

const isContainer = (shape) => shape.type === 'container';

describe('a status', () => {
  it('knows every type of record that a stage writes', async () => {
    expect(stageTypes.map(({ name }) => name)).to.have.members((await loadStages()).map(({ writes }) => writes.name));
  });

  it('is ready only once the last shape has been read back, and says of which generation', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web') });
    expect(readyOf(mesh, 'Assignment', 'web')).to.include({ type: 'Ready', status: 'True', observedGeneration: 1 });
    mesh.answer = (_node, shape) => (shape.image === 'web:2' ? 'pending' : undefined);
    await mesh.save(app('web', { image: 'web:2' }));
    expect(readyOf(mesh, 'Assignment', 'web')).to.include({
      status: 'False',
      reason: 'Pending',
      observedGeneration: 2,
    });
    expect(judged(mesh, 'assignment/web')).to.include({ blocked: false });
    mesh.answer = undefined;
    await mesh.settle();
    expect(got(mesh, 'Assignment', 'web').status.instances[0]).to.include({ ready: true, state: 'running' });
  });

  it('is not ready while the controllers have not seen an edit, or a record is missing', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web'), ...app('blog') });
    writeFiles(mesh.store, { ...app('web', { image: 'web:2' }), ...app('new') });
    await admitStore(mesh.store, mesh.state);
    await mesh.state.put(backends.journal, [{ type: backends, key: 'blog.ace' }]);
    const messages = ['web', 'new', 'blog'].map((name) => readyOf(mesh, 'Assignment', name).message);
    expect(messages).to.eql([
      'the assignments process has not seen the last edit of web yet',
      'the assignments process has not made the placement of new yet',
      'the containers process has not made the backend of blog.ace yet',
    ]);
  });

  it('is unknown while a controller is behind', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web') });
    const [ready] = got(mesh, 'Assignment', 'web', { late: ['provisions'] }).status.conditions;
    expect(ready).to.include({ status: 'Unknown', reason: 'Behind' });
  });

  it('counts an instance that is being removed, until it has gone', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web', { nodes: 'all' }) });
    // Without the containers controller, nothing can be removed.
    mesh.dryRun.runners = mesh.dryRun.runners.filter(({ stage }) => stage.writes.name !== backends.name);
    await mesh.save(app('web'));
    expect(readyOf(mesh, 'Assignment', 'web').status).to.equal('False');
    expect(got(mesh, 'Assignment', 'web').status.instances.map(({ name }) => name)).to.eql(['web.ace', 'web.hub']);
    await mesh.restart();
    expect(readyOf(mesh, 'Assignment', 'web').status).to.equal('True');

    await mesh.save({ 'web.assignment.yaml': null, ...app('blog') });
    expect(judged(mesh, 'assignment/web', { until: 'deleted' }).findings).to.eql([]);
    expect(judged(mesh, 'assignment/blog', { until: 'deleted' }).findings[0].trouble.cause.reason).to.equal('InStore');
    expect(() => judged(mesh, 'assignment/web')).to.throw('There is no Assignment "web"');
  });

  it('counts a node that a selector passes over as ready, and lists it', async () => {
    const mesh = await memoryMesh(
      { ...twoNodes, ...app('web', { nodes: 'all' }) },
      { profiles: { hub: { shapes: ['file'], runtime: undefined } } },
    );
    const { conditions, instances } = got(mesh, 'Assignment', 'web').status;
    expect(conditions[0].status).to.equal('True');
    expect(instances.map(({ node, state }) => [node, state])).to.have.deep.members([
      ['ace', 'running'],
      ['hub', 'passed'],
    ]);
  });

  it('is not ready until the proxy has loaded its route', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...proxies });
    mesh.answer = (node, { id }) =>
      node === 'hub' && id === 'action:proxy/load' ? { state: 'failed', message: 'no' } : undefined;
    await mesh.save({
      ...app('web', { module: routed('web') }),
      ...file('Route', 'nas', { to: { node: 'ace', port: 5000 } }),
    });
    for (const [kind, name] of [
      ['Assignment', 'web'],
      ['Route', 'nas'],
      ['Node', 'hub'],
    ]) {
      expect(readyOf(mesh, kind, name).message, name).to.include('action:proxy/load on hub: no');
    }
  });

  it('is not ready while what it holds a seat for does not work', async () => {
    const answer = (_node, { id }) =>
      id === 'service:mesh-resolver' ? { state: 'failed', message: 'port 53 is taken' } : undefined;
    const dnsmasq = file('Assignment', 'dnsmasq', { module: 'dnsmasq', node: 'ace', holds: ['mesh-resolver'] });
    const mesh = await memoryMesh({ ...twoNodes, ...dnsmasq }, { answer });
    expect(readyOf(mesh, 'Assignment', 'dnsmasq').message).to.include('port 53 is taken');
  });

  it('does not hold a rollback against the edit that mends it', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('web') });
    const crashes = ({ image }) => image === 'web:2' && { state: 'failed', message: 'crashed', facts: { failures: 5 } };
    mesh.answer = (_node, shape) => crashes(shape) || (shape.type === 'package' ? 'pending' : undefined);
    await mesh.save(app('web', { image: 'web:2' }));
    expect(judged(mesh, 'assignment/web').blocked).to.equal(true);
    await mesh.save(app('web', { image: 'web:3', module: { packages: ['git'] } }));
    const { blocked, findings } = judged(mesh, 'assignment/web');
    expect(blocked).to.equal(false);
    expect(findings[0].trouble.cause.message).to.include('package:git');
  });

  it('can leave out what waits for a node that is not connected', async () => {
    const mesh = await memoryMesh(twoNodes);
    await mesh.link('ace', {}, { connected: false });
    mesh.answer = (node, shape) => (node === 'ace' && isContainer(shape) ? 'pending' : undefined);
    await mesh.save(app('web', { nodes: 'all' }));
    expect(judged(mesh, 'all').findings).to.have.length(1);
    expect(judged(mesh, 'all', { skipAway: true })).to.deep.include({ findings: [], skipped: ['ace'] });
  });

  it('never gives up on a good store while its nodes join and follow, one step at a time', async () => {
    const read = new Set();
    const answer = (node, { digest }) => (read.has(`${node} ${digest}`) ? undefined : 'pending');
    const store = {
      ...file('Node', 'hub', { endpoint: '203.0.113.1' }, { hub: 'true' }),
      ...file('Node', 'ace', { publicDomain: 'example.org' }),
      'system.yaml': systemFile(() => false),
      ...file('Assignment', 'db', {
        module: 'postgres',
        node: 'hub',
        holds: ['mesh-store'],
        endpoints: { sql: { reach: 'mesh' } },
      }),
      ...app('forge', {
        module: { ...routed('git'), requires: { 'postgres-database': { env: { DB: 'host' } } } },
        endpoints: { http: { reach: 'public' } },
      }),
    };
    const mesh = await memoryMesh(store, { answer, profiles: { hub: null, ace: null } });
    const follow = async () => {
      for (let before = -1; before < read.size; await mesh.settle(0)) {
        const { blocked, findings } = judged(mesh, 'all');
        expect(blocked, findings[0]?.trouble.cause.message).to.equal(false);
        before = read.size;
        for (const node of ['hub', 'ace']) for (const { digest } of mesh.shapes(node)) read.add(`${node} ${digest}`);
      }
    };
    for (const node of ['ace', 'hub']) {
      for (const profile of [{ runtime: undefined }, { runtime: { name: 'docker', version: '26' } }]) {
        await follow();
        await mesh.link(node, profile);
      }
    }
    await follow();
    expect(readyOf(mesh, 'Assignment', 'forge').status, described(mesh)).to.equal('True');
  });

  it('reads as many records for one resource in a large mesh as in a small one', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...proxies, ...app('web', { module: routed('web') }) });
    const reads = async (size) => {
      const others = Array.from({ length: size }, (_, index) => ({
        ...file('Node', `n${index}`),
        ...app(`a${index}`, { node: `n${index}` }),
      }));
      await mesh.save(Object.assign({}, ...others));
      const { state } = mesh;
      let count = 0;
      const counting = { keys: state.keys, get: (type, key) => (count++, state.get(type, key)) };
      for (const words of ['assignment/web', 'node/ace', 'route/web', 'seat/mesh-ingress'])
        description(counting, [words]);
      return count;
    };
    expect(await reads(1)).to.equal(await reads(5));
  });
});

describe('a label selector', () => {
  const labels = { role: 'web', zone: 'a' };

  it('takes the forms that kubectl does', () => {
    const matching = [
      'role=web',
      'role==web,zone!=b',
      'role',
      '!gpu',
      'zone in (a, b),role',
      'zone notin (b)',
      'gpu!=yes',
    ];
    const others = ['role=db', 'role=web,zone=b', 'gpu', '!role', 'zone in (b,c)', 'zone notin (a)', 'constructor'];
    expect([...matching, ...others].filter((text) => parseSelector(text)(labels))).to.eql(matching);
  });

  it('is refused when it is none', () => {
    for (const text of ['', 'a=b c', '=b', '!a=b', 'a in b'])
      expect(() => parseSelector(text), text).to.throw('not a label selector');
  });
});
