import { expect } from 'chai';
import { osFamilyNames } from '../../../../resources/os-families.ts';
import { bundleFor } from '../../../../runtime/cli/install/bundle.ts';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';
import { osOf } from '../../../support/os.ts';
import { declaredFor } from './pin.ts';

const env = { STORE: '/srv/my mesh', STATE: '/srv/state', PROGRAM: '/usr/bin/mesh', PACKED: 'true' };

describe('the bundle', () => {
  for (const family of osFamilyNames) {
    it(`is on ${family} what the mesh then declares, so that taking over changes nothing`, async () => {
      const os = await osOf(family);
      const shapes = bundleFor(os, env, 'mesh', 'hub').shapes.map(({ digest, ...shape }) => shape);
      expect(shapes, 'run `npx tsx test/runtime/cli/install/pin.ts`').to.have.deep.members(await declaredFor(os, env));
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
