import { expect } from 'chai';
import { instances } from '../../../resources/records/instance.ts';
import { seats } from '../../../resources/records/seat.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const forge = {
  claims: ['forge'],
  seats: [{ name: 'forge', scope: 'mesh' }],
  containers: { app: { image: 'busybox' } },
};
const base = {
  'ace.yaml': resource('Node', 'ace'),
  'hub.yaml': resource('Node', 'hub'),
  'forge/module.yaml': resource('Module', 'forge', forge),
};
const assign = (name, node, holds, module = 'forge') => ({
  [`${name}.yaml`]: resource('Assignment', name, { module, node, holds }),
});
const holder = (mesh, key = 'forge') => mesh.value(seats, key)?.holder.assignment;

describe('seats', () => {
  it('is held by the assignment that says so, not by every module that could', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('plain', 'ace', []) });
    expect(holder(mesh)).to.equal(undefined);
    await mesh.save(assign('main', 'hub', ['forge']));
    expect(holder(mesh)).to.equal('main');
    expect(mesh.shapes('ace', 'container')).to.have.length(1);
    expect(await mesh.problems()).to.deep.equal([]);
  });

  it('refuses a second holder and leaves the standing one untouched, across restarts', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('standing', 'hub', ['forge']) });
    const before = mesh.declaration('hub');
    await mesh.save(assign('newcomer', 'ace', ['forge']));
    await mesh.restart();
    await mesh.link('hub', {}, { connected: false });
    expect(mesh.value(seats, 'forge')).to.deep.include({ refused: ['newcomer.ace'] });
    expect(holder(mesh)).to.equal('standing');
    expect(mesh.declaration('hub')).to.deep.equal(before);
    expect(mesh.shapes('ace', 'container')).to.deep.equal([]);
    const problems = await mesh.problems();
    expect(problems.map(({ file }) => file)).to.deep.equal(['newcomer.yaml']);
    expect(problems[0].message).to.include('standing on hub holds it');
  });

  it('hands a seat over when `holds` moves', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('old', 'hub', ['forge']), ...assign('new', 'ace', []) });
    await mesh.save({ ...assign('old', 'hub', []), ...assign('new', 'ace', ['forge']) });
    expect(holder(mesh)).to.equal('new');
    expect(mesh.record(seats, 'forge').events.map(({ reason }) => reason)).to.include('HandedOver');
  });

  it("has a holder on each node for an operator's seat of node scope", async () => {
    const tools = {
      'seat.yaml': resource('Seat', 'python', { scope: 'node' }),
      'uv/module.yaml': resource('Module', 'uv', { claims: ['python'] }),
    };
    const holders = {
      ...assign('a1', 'ace', ['python'], 'uv'),
      ...assign('a2', 'ace', ['python'], 'uv'),
      ...assign('h1', 'hub', ['python'], 'uv'),
    };
    const mesh = await memoryMesh({ ...base, ...tools, ...holders });
    expect([holder(mesh, 'python.ace'), holder(mesh, 'python.hub')]).to.deep.equal(['a1', 'h1']);
    expect(mesh.value(seats, 'python.ace').refused).to.deep.equal(['a2.ace']);
  });

  it("knows only the mesh's own seats, the operator's and the modules'", async () => {
    const mesh = await memoryMesh({
      ...base,
      'odd/module.yaml': resource('Module', 'odd', { claims: ['unheard-of'] }),
      'bold/module.yaml': resource('Module', 'bold', { seats: [{ name: 'mesh-mine', scope: 'mesh' }] }),
      ...assign('odd', 'ace', ['unheard-of'], 'odd'),
    });
    expect(mesh.ready(instances, 'odd.ace').reason).to.equal('UnknownSeat');
    expect((await mesh.problems()).map(({ file }) => file)).to.have.members(['bold/module.yaml', 'odd/module.yaml']);
  });
});
