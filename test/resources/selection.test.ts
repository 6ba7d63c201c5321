import { expect } from 'chai';
import { check } from '../../resources/parse/issues.ts';
import { fields, nodeSelector } from '../../resources/schema/tools.ts';
import { selectedNodes, unreadyOnAny } from '../../resources/sdk/index.ts';
import { resourceSchema } from '../../runtime/plane/store/json-schema.ts';
import { memoryMesh, resource } from '../support/memory-mesh.ts';

describe('choosing nodes', () => {
  const findingsOf = (spec) => {
    const findings = [];
    check(fields({ nodes: nodeSelector }), spec, [], findings);
    return findings;
  };
  const viewOf = ({ state }) => {
    const view = {
      get: (type, key) => state.get(type, key)?.value,
      member: (type, key, field, name) => view.get(type, key)?.[field][name],
      list: (type) => state.list(type),
      derive: (compute, argument) => compute(view, argument),
    };
    return view;
  };

  it('takes all or labels, and says what to write in place of names', () => {
    for (const nodes of ['all', { matchLabels: { role: 'db' } }]) expect(findingsOf({ nodes })).to.deep.equal([]);
    for (const nodes of ['ace', ['ace']]) expect(findingsOf({ nodes })[0].fix).to.include('matchLabels');
    expect(findingsOf({})[0].message).to.equal('nodes is missing');
  });

  it('marks a union as required in the schema', () => {
    expect(resourceSchema('Assignment').properties.spec.required).to.deep.equal(['module']);
  });

  it('includes a node that has not joined, and not one that leaves', async () => {
    const files = { 'ace.yaml': resource('Node', 'ace'), 'bee.yaml': resource('Node', 'bee', {}, { role: 'db' }) };
    const mesh = await memoryMesh(files, { profiles: { bee: null } });
    expect(selectedNodes(viewOf(mesh), { matchLabels: { role: 'db' } })).to.deep.equal(['bee']);
    await mesh.request('leave', 'ace');
    expect(selectedNodes(viewOf(mesh), 'all')).to.deep.equal(['bee']);
  });

  it('checks each node against its own shapes', async () => {
    const view = viewOf(await memoryMesh({ 'ace.yaml': resource('Node', 'ace'), 'bee.yaml': resource('Node', 'bee') }));
    const folder = { type: 'directory', id: 'directory:/srv', path: '/srv' };
    expect(unreadyOnAny(view, { ace: [], bee: [] })).to.equal(undefined);
    expect(unreadyOnAny(view, { ace: [], bee: [folder] }).shape).to.deep.equal({ node: 'bee', id: folder.id });
  });
});
