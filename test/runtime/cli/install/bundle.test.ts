import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { bundleFor } from '../../../../runtime/cli/install/bundle.ts';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';
import { declaredFor, lockPath, systems } from './pin.ts';

const env = { STORE: '/srv/my mesh', STATE: '/srv/state', PROGRAM: '/usr/bin/mesh', PACKED: 'true' };

describe('the bundle', () => {
  it('covers every OS', () => {
    expect(JSON.parse(readFileSync(lockPath, 'utf8')).bundles).to.have.keys(Object.keys(systems));
  });

  for (const family of Object.keys(systems)) {
    it(`is on ${family} what the mesh then declares, so that taking over changes nothing`, async () => {
      const shapes = bundleFor(family, env, 'mesh', 'hub').shapes.map(({ digest, ...shape }) => shape);
      expect(shapes, 'run `npx tsx test/runtime/cli/install/pin.ts`').to.deep.equal(await declaredFor(family, env));
    });
  }
});

describe("the control plane's assignment", () => {
  const assignment = (spec) =>
    resource('Assignment', 'control-plane', { module: 'control-plane', node: 'hub', env, ...spec });
  const edits = { deleted: null, suspended: assignment({ suspend: true }), moved: assignment({ node: 'ace' }) };

  for (const [edit, text] of Object.entries(edits)) {
    it(`keeps its service when it is ${edit}`, async () => {
      const nodes = { 'hub.yaml': resource('Node', 'hub'), 'ace.yaml': resource('Node', 'ace') };
      const mesh = await memoryMesh({ ...nodes, 'plane.yaml': assignment({}) });
      await mesh.save({ 'plane.yaml': text });
      expect(mesh.shapes('hub', 'service').map(({ name }) => name)).to.contain('mesh-daemon-control-plane');
    });
  }
});
