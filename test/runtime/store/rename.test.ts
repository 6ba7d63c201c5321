import { expect } from 'chai';
import { Admission } from '../../../runtime/store/admission.ts';
import { scanOnce } from '../../../runtime/store/load.ts';
import { eventually } from '../../support/eventually.ts';
import { writeFiles } from '../../support/folder.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const module = { containers: { app: { image: 'wiki:1', data: { pages: { path: '/data' } } } } };
const named = (name) => ({ 'app.yaml': resource('Assignment', name, { node: 'ace', module }) });

describe('a rename in a store that waits before it believes a deletion', () => {
  it('is held before the new name starts without the data', async () => {
    const mesh = await memoryMesh({ 'ace.yaml': resource('Node', 'ace'), ...named('wiki') });
    const admission = new Admission(mesh.state, { identity: mesh.identity, grace: 50 });
    writeFiles(mesh.store, named('docs'));
    await admission.commit(mesh.store, scanOnce(mesh.store));
    await mesh.settle();
    await eventually(async () => {
      await admission.commit(mesh.store, new Map());
      expect(admission.leaving.size).to.equal(0);
    });
    await mesh.settle();
    expect(mesh.holds()).to.have.length(1);
    expect(mesh.shapes('ace', 'container').map(({ name }) => name)).to.eql(['mesh_wiki_app']);
  });
});
