import { expect } from 'chai';
import { backends } from '../../../resources/records/backend.ts';
import { releases } from '../../../resources/records/release.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, assignment, node, onWebNodes, pointersIn } from '../routes/stores.ts';
import { answering, KEY, pending, running, stateful, stateOf, steps, versions } from './rollouts.ts';

describe('a rollout', () => {
  it('starts the new container, switches to it, drains the old one and removes that', async () => {
    const mesh = await running();
    const [before] = pointersIn(mesh.declaration('ace'));
    await mesh.save(app('web', { node: 'ace', version: '2' }));
    expect(steps(mesh)).to.eql(['1,2 > 1', '1,2 > 2', '1,2 > 1', '1,2 > 1 draining', '2 > 1']);
    expect(pointersIn(mesh.declaration('ace'))).not.to.include(before);
    expect(mesh.value(backends, KEY).running).to.equal(mesh.value(releases, KEY).revision);
    expect(mesh.ready(backends, KEY).status).to.equal('True');
  });

  it('does not drain where there is no route', async () => {
    const mesh = await running({ reach: 'team' });
    await mesh.save(app('web', { node: 'ace', reach: 'team', version: '2' }));
    expect(steps(mesh)).to.eql(['1,2 > 0', '2 > 0']);
  });

  const stalls = {
    starting: answering('2', 'pending'),
    switching: pending('/upstreams/'),
    draining: pending('drain/'),
  };
  for (const [state, stall] of Object.entries(stalls)) {
    it(`goes on from ${state} after the controllers restart`, async () => {
      const mesh = await running();
      mesh.answer = stall;
      await mesh.save(app('web', { node: 'ace', version: '2' }), 1);
      expect(stateOf(mesh)).to.equal(state);
      const before = mesh.declaration('ace');
      mesh.dryRun.restart();
      await mesh.settle(1);
      expect(mesh.declaration('ace')).to.eql(before);
      mesh.answer = undefined;
      await mesh.settle();
      expect([stateOf(mesh), ...versions(mesh)]).to.eql(['running', '2']);
    });
  }

  const exclusive = {
    data: { container: stateful },
    devices: { container: { devices: ['/dev/dri'] } },
    "the host's network": { container: { hostNetwork: true } },
    'a writable folder': { container: { volumes: ['/srv:/srv'] } },
  };
  for (const [what, options] of Object.entries(exclusive)) {
    it(`never has two containers with ${what}`, async () => {
      const mesh = await running(options);
      const [{ id }] = mesh.shapes('ace', 'container');
      await mesh.save(app('web', { node: 'ace', ...options, version: '2' }));
      expect(steps(mesh)).to.eql(['1 > 0', '2 > 0', '2 > 1']);
      expect(mesh.shapes('ace', 'container')[0].id).to.equal(id);
    });
  }

  it('keeps a container with data serving while its new image is fetched', async () => {
    const mesh = await running({ container: stateful });
    mesh.answer = pending('fetch/');
    await mesh.save(app('web', { node: 'ace', container: { ...stateful, image: 'busybox:2' }, version: '2' }));
    expect([stateOf(mesh), ...steps(mesh)]).to.eql(['fetching', '1 > 1']);
    expect(mesh.shapes('ace', 'action').find(({ id }) => id.includes('fetch/')).in.temporary.image).to.include(
      'busybox:2',
    );
    mesh.answer = undefined;
    await mesh.settle();
    expect(steps(mesh)).to.eql(['1 > 1', '1 > 0', '2 > 0', '2 > 1']);
  });

  it('removes a container with data before one of another name gets that data', async () => {
    const web = (name) =>
      assignment('web', {
        node: 'ace',
        module: { env: { VERSION: name }, containers: { [name]: { image: 'busybox:1', ...stateful } } },
      });
    const mesh = await memoryMesh({ ...node('ace'), ...web('old') });
    mesh.history.length = 0;
    await mesh.save(web('new'));
    expect(steps(mesh)).to.eql([' > 0', 'new > 0']);
  });

  it('replaces only the containers that changed, and starts them in order', async () => {
    const web = (tag) => {
      const containers = { app: { image: `busybox:${tag}`, dependsOn: ['cache'] }, cache: { image: 'redis:7' } };
      return assignment('web', { node: 'ace', module: { containers } });
    };
    const mesh = await memoryMesh({ ...node('ace'), ...web('1') });
    const [first, cache] = mesh.shapes('ace', 'container');
    await mesh.save(web('2'));
    const [second, same] = mesh.shapes('ace', 'container');
    expect(same).to.eql(cache);
    expect(second.id).not.to.equal(first.id);
    expect(second.needs).to.eql([{ id: cache.id }]);
  });

  it('keeps the old port while the release with the new one is held back', async () => {
    const mesh = await running();
    const before = mesh.shapes('ace');
    const edited = JSON.parse(app('web', { node: 'ace' })['web.yaml']);
    edited.spec.module.endpoints.http.port = 8080;
    edited.spec.module.env.TOKEN = { secret: 'missing' };
    await mesh.save({ 'web.yaml': JSON.stringify(edited) });
    expect(mesh.ready(releases, KEY).status).to.equal('False');
    expect(mesh.shapes('ace')).to.eql(before);
  });

  it('takes one instance at a time', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    mesh.answer = answering('2', 'pending', 'ace');
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    expect([stateOf(mesh), stateOf(mesh, 'web.bee'), ...versions(mesh, 'bee')]).to.eql(['starting', 'queued', '1']);
    mesh.answer = undefined;
    await mesh.settle();
    expect([...versions(mesh), ...versions(mesh, 'bee')]).to.eql(['2', '2']);
  });

  it('waits a minute for a node that is away, and then goes on without it', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    await mesh.link('ace', {}, { connected: false });
    mesh.answer = answering('2', 'pending', 'ace');
    await mesh.save(app('web', { ...onWebNodes, version: '2' }), 1000);
    expect(versions(mesh, 'bee')).to.eql(['1']);
    await mesh.pass(60_000);
    expect([versions(mesh), versions(mesh, 'bee')]).to.eql([['1', '2'], ['2']]);
  });
});
