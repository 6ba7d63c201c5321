import { expect } from 'chai';
import { fingerprintOf } from '../../../appliers/container/identity.ts';
import { backends } from '../../../resources/records/backend.ts';
import { instances } from '../../../resources/records/instance.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, onWebNodes, threeNodes } from '../routes/stores.ts';
import { answering, KEY, sha, withImages } from './rollouts.ts';

const web = (image, more = {}) => app('web', { node: 'ace', container: { image }, ...more });
const everywhere = (image, more = {}) => web(image, { node: undefined, ...onWebNodes, ...more });
const pinOn = (mesh, on) => mesh.shapes(on, 'container')[0]?.pin?.id;

describe("a release's image", () => {
  it('is the same on a node that starts at the same time, and after a change of anything else', async () => {
    const tags = { ace: { 'app:1': { content: 'one' } }, bee: { 'app:1': { content: 'other' } } };
    const answer = withImages(tags, answering('1', 'pending'));
    const mesh = await memoryMesh({ ...threeNodes, ...everywhere('app:1') }, { answer });
    expect(mesh.shapes('bee', 'container')).to.eql([]);
    expect(mesh.ready(backends, 'web.bee')).to.deep.include({
      reason: 'Pinning',
      waitsFor: { type: 'backend', key: KEY },
    });
    mesh.answer = withImages(tags);
    await mesh.settle();
    expect([pinOn(mesh, 'ace'), pinOn(mesh, 'bee')]).to.eql([sha('one'), sha('one')]);
    tags.ace['app:1'].content = 'moved';
    await mesh.save(everywhere('app:1', { version: '2' }));
    expect([pinOn(mesh, 'ace'), pinOn(mesh, 'bee')]).to.eql([sha('one'), sha('one')]);
  });

  it("does not wait for a node that is away, and is each node's own where it is in no registry", async () => {
    const tags = {
      ace: { 'app:1': { content: 'one', pulled: false } },
      bee: { 'app:1': { content: 'other', pulled: false } },
    };
    const answer = withImages(tags, answering('1', 'pending', 'ace'));
    const mesh = await memoryMesh({ ...threeNodes, ...everywhere('app:1') }, { answer });
    await mesh.link('ace', {}, { connected: false });
    mesh.answer = withImages(tags);
    await mesh.link('ace');
    expect([pinOn(mesh, 'ace'), pinOn(mesh, 'bee')]).to.eql([sha('one'), sha('other')]);
  });

  it('is pinned as it runs once its host is upgraded, with no container made anew', async () => {
    const profiles = { ace: { capability: undefined } };
    const mesh = await memoryMesh({ ...threeNodes, ...web('app:1') }, { profiles });
    const [before] = mesh.shapes('ace', 'container');
    expect(before).not.to.have.any.keys('pin', 'imageHealth');
    mesh.answer = withImages({ 'app:1': { volumes: ['/data'] } });
    await mesh.link('ace', { capability: 1 });
    const all = mesh.history.flatMap(({ shapes }) => shapes.filter(({ type }) => type === 'container'));
    expect([...new Set(all.map(fingerprintOf))]).to.eql([fingerprintOf(before)]);
    expect([pinOn(mesh, 'ace'), mesh.value(backends, KEY).volumes]).to.eql([sha('app:1'), { app: ['/data'] }]);
  });

  it('is kept with the one before it, for as long as any instance on the node has it', async () => {
    const mesh = await memoryMesh(
      { ...threeNodes, ...web('app:1'), ...app('other', { node: 'ace', container: { image: 'app:2' } }) },
      { answer: withImages({}) },
    );
    const kept = () =>
      ['app:1', 'app:2', 'app:3', 'app:4'].filter((image) =>
        mesh.shapes('ace', 'action').some(({ undo }) => undo?.includes(sha(image))),
      );
    for (const image of ['app:2', 'app:3', 'app:4']) await mesh.save(web('app:1', { images: { app: image } }));
    expect(kept()).to.eql(['app:2', 'app:3', 'app:4']);
    await mesh.save({ 'other.yaml': null, ...web('app:4', { suspend: true }) });
    expect(kept()).to.eql(['app:3', 'app:4']);
  });

  it('cannot be set for a container that the module lacks', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...web('app:1', { images: { ap: 'app:2' } }) });
    expect(mesh.ready(instances, KEY)).to.include({ reason: 'UndeclaredContainer', fix: 'Did you mean "app"?' });
  });
});
