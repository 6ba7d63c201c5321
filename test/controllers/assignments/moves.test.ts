import { expect } from 'chai';
import { instances } from '../../../resources/records/instance.ts';
import { Records } from '../../../runtime/plane/status/records.ts';
import { findingsOf } from '../../../runtime/plane/status/findings.ts';
import { survey } from '../../../runtime/plane/status/survey.ts';
import { predict } from '../../../runtime/plane/diff/predict.ts';
import { writeFiles } from '../../support/folder.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { assigned, database, moduleOf, twoNodes } from '../../support/modules.ts';
import { app, configOf, pointersIn, route, threeNodes } from '../routes/stores.ts';

const stateless = { containers: { web: { image: 'busybox' } } };
const stateful = { containers: { web: { image: 'busybox', data: { files: { path: '/data' } } } } };
const start = (spec, more = {}) => memoryMesh({ ...twoNodes, ...moduleOf('app', spec), ...assigned('app'), ...more });
const runsOn = ({ shapes }, id = 'app') => shapes.some(({ role }) => role === `${id}/web`);
const where = (mesh, id) => ['ace', 'hub'].filter((node) => runsOn(mesh.declaration(node), id));
const apps = (names, node) => Object.assign({}, ...names.map((name) => assigned(name, { module: 'app', node })));

describe('a move', () => {
  it('without data runs on until the new one is up', async () => {
    const mesh = await start(stateless);
    mesh.answer = (node, { type }) => (node === 'hub' && type === 'container' ? { state: 'applying' } : undefined);
    await mesh.save(assigned('app', { node: 'hub' }));
    expect([where(mesh), mesh.ready(instances, 'app.ace').reason]).to.eql([['ace', 'hub'], 'WaitingForMove']);
    mesh.answer = undefined;
    await mesh.settle();
    expect(where(mesh)).to.eql(['hub']);
  });

  it('of a routed app takes it out of the proxy in front before its own node lets go', async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      ...app('web', { node: 'ace' }),
      ...route('www', { to: { assignment: 'web', endpoint: 'http' } }),
    });
    const relaysToAce = () =>
      JSON.stringify(configOf(mesh, 'hub'))
        .match(/"dial":"[^"]+"/g)
        .includes('"dial":"203.0.113.2:8443"');
    expect(relaysToAce()).to.equal(true);
    mesh.answer = (node) => (node === 'hub' && !relaysToAce() ? 'pending' : undefined);
    await mesh.save(app('web', { node: 'bee' }), 0);
    expect(mesh.ready(instances, 'web.ace').message).to.contain('keeps running on ace');
    expect(pointersIn(mesh.declaration('ace'))).to.have.length(2);
    mesh.answer = undefined;
    await mesh.settle(0);
    expect([relaysToAce(), pointersIn(mesh.declaration('ace'))]).to.eql([false, []]);
  });

  it('by a change of labels does the same', async () => {
    const labelled = (name) => ({
      'ace.yaml': resource('Node', 'ace', {}, name === 'ace' ? { role: 'web' } : {}),
      'hub.yaml': resource('Node', 'hub', {}, name === 'hub' ? { role: 'web' } : {}),
    });
    const selected = assigned('app', { nodes: { matchLabels: { role: 'web' } } });
    const mesh = await memoryMesh({ ...labelled('ace'), ...moduleOf('app', stateless), ...selected });
    mesh.answer = (node) => (node === 'hub' ? 'pending' : undefined);
    await mesh.save(labelled('hub'));
    expect(where(mesh)).to.include('ace');
    mesh.answer = undefined;
    await mesh.settle();
    expect(where(mesh)).to.eql(['hub']);
  });

  it('with data runs on until the new node has the image, and stops before the new one starts', async () => {
    const mesh = await start(stateful);
    const noImage = { state: 'failed', message: 'no such image', facts: { lastRun: { exitCode: 126 } } };
    mesh.answer = (_node, { id }) => (id.includes('/fetch/') ? noImage : undefined);
    await mesh.save(assigned('app', { node: 'hub' }));
    await mesh.confirm();
    expect(where(mesh)).to.eql(['ace']);
    mesh.answer = undefined;
    mesh.history.length = 0;
    await mesh.settle();
    const stopped = mesh.history.findIndex((it) => it.node === 'ace' && !runsOn(it));
    expect(stopped).to.be.within(0, mesh.history.findIndex((it) => it.node === 'hub' && runsOn(it)) - 1);
    expect([where(mesh), mesh.holds()]).to.eql([['hub'], []]);
  });

  for (const [what, spec] of Object.entries({ 'with data': stateful, 'without data': stateless })) {
    it(`${what} to a node that its provider does not reach runs on, and diff says so`, async () => {
      const mesh = await start({ ...spec, requires: database }, assigned('postgres'));
      writeFiles(mesh.store, assigned('app', { node: 'hub' }));
      const { held, troubles, nodes } = await predict(mesh, mesh.store);
      expect([...held, ...troubles.map(({ trouble }) => trouble.cause.message)]).to.match(/postgres does not reach/);
      expect(nodes.filter(({ node }) => node === 'ace')).to.eql([]);
      await mesh.save({});
      await mesh.confirm();
      expect(where(mesh)).to.eql(['ace']);
    });
  }

  it('of a provider with its consumer comes to its end', async () => {
    const mesh = await start({ ...stateless, requires: database }, assigned('postgres'));
    await mesh.save({ ...assigned('app', { node: 'hub' }), ...assigned('postgres', { node: 'hub' }) });
    expect(mesh.holds().map(({ message }) => message)).to.match(/what it keeps for app/);
    await mesh.confirm();
    expect([mesh.state.keys(instances), where(mesh)]).to.eql([['app.hub', 'postgres.hub'], ['hub']]);
  });

  it('of a singleton stops it first', async () => {
    const mesh = await start({ containers: { web: { image: 'busybox', singleton: true } } });
    mesh.history.length = 0;
    await mesh.save(assigned('app', { node: 'hub' }));
    const stopped = mesh.history.findIndex((it) => it.node === 'ace' && !runsOn(it));
    expect(stopped).to.be.within(0, mesh.history.findIndex((it) => it.node === 'hub' && runsOn(it)) - 1);
    expect([where(mesh), mesh.holds()]).to.eql([['hub'], []]);
  });

  describe("of an app whose data is its image's volume", () => {
    const answer = (_node, { type, image }) =>
      type === 'container' ? { facts: { image: { name: image, id: 'sha256:1' }, volumes: ['/data'] } } : undefined;
    const edits = {
      'is held': [assigned('app', { node: 'hub' })],
      'is held under a new name': [{ 'app.yaml': null, ...apps(['docs'], 'ace') }],
      'is held under a new id': [assigned('app', { id: 'other' })],
      'is held long after it was deleted': [{ 'app.yaml': null }, assigned('app', { node: 'hub' })],
    };
    for (const [what, steps] of Object.entries(edits)) {
      it(what, async () => {
        const mesh = await memoryMesh({ ...twoNodes, ...moduleOf('app', stateless), ...assigned('app') }, { answer });
        for (const step of steps) await mesh.save(step);
        expect(mesh.holds().map(({ message }) => message)).to.match(/mesh\/data\/app\/\.volumes\/web/);
        const running = () =>
          ['ace', 'hub'].flatMap((node) => mesh.shapes(node, 'container').map(({ role }) => `${node} ${role}`));
        expect(running()).to.eql(steps.length > 1 ? [] : ['ace app/web']);
        await mesh.confirm();
        expect(running()).to.have.length(1).and.not.to.include('ace app/web');
      });
    }
  });

  it('is no removal, however many there are', async () => {
    const mesh = await start(stateless, apps(['b', 'c', 'd', 'e'], 'ace'));
    await mesh.save(apps(['b', 'c', 'd'], 'hub'));
    await mesh.save({ 'e.yaml': null });
    expect([mesh.holds(), mesh.state.keys(instances).sort()]).to.eql([[], ['app.ace', 'b.hub', 'c.hub', 'd.hub']]);
  });

  it('under a new name is held too', async () => {
    const mesh = await start(stateful);
    await mesh.save({ 'app.yaml': null, ...apps(['docs'], 'hub') });
    expect(mesh.holds()[0].message).to.include('`id: app` and `node: ace` would keep it');
    expect([where(mesh), where(mesh, 'docs')]).to.eql([['ace'], []]);
  });
});

describe('many removals that are held', () => {
  it('are one problem', async () => {
    const names = Array.from({ length: 12 }, (_, index) => `a${index}`);
    const mesh = await start(stateless, apps(names, 'ace'));
    await mesh.save(Object.fromEntries(names.map((name) => [`${name}.yaml`, null])));
    const troubles = survey(new Records(mesh.state)).statuses.flatMap((it) => it.troubles);
    expect(findingsOf(troubles.map((trouble) => ({ trouble }))).map(({ trouble }) => trouble.cause.message)).to.eql([
      'the edit would remove 12 of your 13 instances within ten minutes',
    ]);
  });
});
