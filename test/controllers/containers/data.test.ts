import { expect } from 'chai';
import { backends } from '../../../resources/records/backend.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, assignment, pointersIn, threeNodes } from '../routes/stores.ts';
import { answering, failed, KEY, stateful, stateOf, steps, versions, withImages } from './rollouts.ts';

const web = (version, container = {}) =>
  app('web', { node: 'ace', version, container: { image: `app:${version}`, ...container } });
const fetching =
  (message) =>
  (_on, { id }) =>
    id.includes('fetch/') ? { state: 'failed', reason: 'Exited', message } : undefined;

async function start(files, tags = {}) {
  const mesh = await memoryMesh({ ...threeNodes, ...files }, { answer: withImages(tags) });
  mesh.history.length = 0;
  return Object.assign(mesh, { say: (answer) => void (mesh.answer = withImages(tags, answer)) });
}

describe('a rollout of a container with data', () => {
  const volumes = { volumes: ['/data'] };

  for (const [kind, container, tags] of [
    ['declared', stateful, {}],
    ["in its image's volume", {}, { 'app:1': volumes, 'app:2': volumes }],
  ]) {
    it(`${kind} does not start the older image once the newer has run, until the edit is undone`, async () => {
      const mesh = await start(web('1', container), tags);
      mesh.say(answering('2', failed));
      await mesh.save(web('2', container));
      expect(mesh.ready(backends, KEY)).to.include({ reason: 'FailedOnData' });
      mesh.say(answering('3', { state: 'failed', reason: 'StartFailed' }));
      await mesh.save(web('3', container));
      expect(steps(mesh).join(' ')).not.to.match(/1,2|2.* 1 >|2,3/);
      expect(stateOf(mesh)).to.equal('failed');
      await mesh.save(web('1', container));
      expect([stateOf(mesh), ...versions(mesh)]).to.eql(['running', '1']);
    });

    it(`${kind} loses no request to an image that cannot be had, and goes on once a full disk has room`, async () => {
      const mesh = await start(web('1', container), tags);
      mesh.say(fetching('it exited with 126: cannot pull app:typo: manifest unknown'));
      await mesh.save(web('typo', container));
      expect(mesh.ready(backends, KEY).message).to.contain('app on ace: cannot pull app:typo: manifest unknown');
      mesh.say(fetching('it exited with 126: cannot pull app:2: write /var/lib/docker/tmp: no space left on device'));
      await mesh.save(web('2', container));
      expect([mesh.ready(backends, KEY).reason, ...steps(mesh)]).to.eql(['DiskFull', '1 > 1']);
      mesh.say(undefined);
      mesh.answer = ((rest) => (on, shape) => (shape.type === 'action' ? { state: 'ready' } : rest(on, shape)))(
        mesh.answer,
      );
      await mesh.settle();
      expect([stateOf(mesh), ...versions(mesh)]).to.eql(['running', '2']);
    });
  }

  it('goes back where the newer image never ran, or where the image is the same', async () => {
    const mesh = await start(web('1', stateful), { 'app:4': { content: 'app:1' } });
    mesh.say(answering('4', failed));
    await mesh.save(web('4', stateful));
    expect([stateOf(mesh), ...versions(mesh)]).to.eql(['rolledBack', '1']);
    mesh.say(answering('2', { state: 'failed', reason: 'StartFailed' }));
    await mesh.save(web('2', stateful));
    expect([stateOf(mesh), ...versions(mesh)]).to.eql(['rolledBack', '1']);
    mesh.say(answering('3', failed));
    await mesh.save(web('3', { ...stateful, image: 'app:1' }));
    expect([stateOf(mesh), ...versions(mesh)]).to.eql(['rolledBack', '1']);
  });

  it("counts a sibling's data for a container that has to stop first, and not for one that serves on", async () => {
    const shop = (version, more) =>
      assignment('web', {
        node: 'ace',
        module: {
          env: { VERSION: version },
          containers: { app: { image: `app:${version}`, ...more }, db: { image: 'db:1', env: {}, ...stateful } },
        },
      });
    const outcomes = [];
    for (const more of [{ singleton: true }, {}]) {
      const mesh = await start(shop('1', more));
      mesh.say((on, shape) => (shape.image === 'app:2' ? failed : undefined));
      await mesh.save(shop('2', more));
      outcomes.push(stateOf(mesh));
    }
    expect(outcomes).to.eql(['failed', 'rolledBack']);
  });
});

describe('a container that ends after its release has come up', () => {
  it('is an event each time, and not ready while it keeps doing so', async () => {
    const mesh = await start(web('1'));
    for (const at of [20_000, 40_000, 60_000]) {
      expect(mesh.ready(backends, KEY).status).to.equal('True');
      mesh.say(answering('1', { facts: { lastExit: { at, how: `exited with ${at / 1000}` } } }));
      await mesh.settle(0);
    }
    expect(mesh.record(backends, KEY).events.map(({ message }) => message)).to.include('app on ace exited with 40');
    expect(mesh.ready(backends, KEY)).to.include({ status: 'False', reason: 'CrashLoop' });
    expect(pointersIn(mesh.declaration('ace'))).to.have.length(1);
    await mesh.pass(121_000);
    expect(mesh.ready(backends, KEY).status).to.equal('True');
  });
});
