import { expect } from 'chai';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { assignmentFile, nodeFile, storeOf } from './store.ts';

describe('a larger mesh', function () {
  this.timeout(120_000);
  const meshes = [];
  before(async () => {
    for (const nodes of [2, 4]) meshes.push(await memoryMesh(storeOf(nodes, true)));
  });

  /** By stage, how many keys an edit has it visit. */
  async function visitsOf(mesh, edit) {
    const counts = () => mesh.dryRun.runners.map(({ stage, visits }) => [stage.writes.name, visits]);
    const before = Object.fromEntries(counts());
    mesh.history.length = 0;
    await mesh.save(edit);
    return Object.fromEntries(counts().map(([stage, visits]) => [stage, visits - before[stage]]));
  }

  it('visits no more keys for one edit, which reaches only its own node', async () => {
    const small = await visitsOf(meshes[0], assignmentFile(1, 3, 1, true));
    const large = await visitsOf(meshes[1], assignmentFile(1, 3, 1, true));
    expect(large).to.deep.equal(small);
    expect(large.backend).to.be.within(2, 15);
    expect([...new Set(meshes[1].history.map(({ node }) => node))]).to.deep.equal(['n1']);
  });

  it("looks at no other node's instances when a node joins", async () => {
    const small = await visitsOf(meshes[0], nodeFile(9));
    const large = await visitsOf(meshes[1], nodeFile(9));
    expect(large.declaration).to.be.above(small.declaration);
    expect(large).to.include({ backend: small.backend, upstream: 0, route: 0, install: small.install });
  });
});
