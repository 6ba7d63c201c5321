import { ready } from '../../resources/sdk/conditions.ts';
import { heldCondition, unlessConfirmed } from '../../resources/sdk/holds.ts';
import type { MeshSpec } from '../../resources/kinds/index.ts';
import { nodes, type Settings, settings } from '../../resources/records/node.ts';
import { resources, storeStatus } from '../../resources/records/resource.ts';
import type { Context, Stage, Step, View } from '../../resources/sdk/stage.ts';
import { requests } from '../../resources/records/link.ts';

/** The defaults of the Mesh schema, for a store without one. A test keeps the two equal. */
export const defaultMesh: MeshSpec = {
  suffix: 'internal',
  network: '10.99.0.0/16',
  overlayPort: 51820,
  upstreams: [],
  acme: {},
  registries: {},
  nodeDefaults: { ingress: {}, ssh: {}, firewall: [], values: {} },
};

/** Changing one of these can cut every node off. */
const guarded = ['link', 'network', 'suffix'] as const;

export const settingsStage: Stage<Settings> = {
  writes: settings,
  reads: [storeStatus, resources.Mesh, requests],
  feedback: [nodes],
  sources: [{ type: storeStatus, keys: () => ['mesh'] }],
  reconcile,
};

function reconcile(_key: string, { view, previous, tools }: Context<Settings>): Step<Settings> {
  const known = view.list(resources.Mesh).map(({ value }) => value);
  const resource = known.find(({ deleted }) => deleted === undefined);
  const spec = resource?.spec ?? defaultMesh;
  const before = previous?.value;
  const value: Settings = {
    ...spec,
    name: resource?.name ?? 'mesh',
    link: spec.link ?? tools.listen,
    linkWritten: spec.link !== undefined,
  };
  const observedGeneration = resource?.generation;

  // A link that only follows --listen is changed by starting `mesh up` anew, which is confirmation enough.
  const changed = guarded.filter(
    (field) =>
      before && before[field] !== value[field] && (field !== 'link' || before.linkWritten || value.linkWritten),
  );
  if (before && changed.length > 0 && view.derive(anyJoined)) {
    const changes = changed.map((field) => `${field} from ${before[field]} to ${value[field]}`).join(', and its ');
    const generations = known.map(({ name, generation }) => [name, generation]);
    const hold = unlessConfirmed(
      view,
      ['mesh', generations, changes],
      `changing the mesh's ${changes} affects every node`,
    );
    if (hold) {
      const { link, linkWritten, network, suffix } = before;
      const conditions = [heldCondition(hold, 'undo the edit', { observedGeneration })];
      return { value: { ...value, link, linkWritten, network, suffix }, holds: [hold], conditions };
    }
  }
  return { value, conditions: [ready('InForce', `hosts dial ${value.link}`, { observedGeneration })] };
}

function anyJoined(view: View): boolean {
  return view.list(nodes).some(({ value }) => value.facts);
}
