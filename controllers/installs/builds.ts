import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { digestOf } from '../../resources/digest.ts';
import { type Build, images } from '../../resources/records/install.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Release } from '../../resources/records/release.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { filesBelow } from './hooks.ts';

export interface Builds {
  /** By the key of its image record. */
  wanted: Record<string, Build>;
  /** By the image's name in the module. */
  references: Record<string, string>;
  awaited?: Condition;
}

/** One build serves every node of an architecture where there is a registry, and one node where there is none. */
export function buildsOf(view: View, release: Release): Builds {
  const { registry, node } = release;
  const builds: Builds = { wanted: {}, references: {} };
  for (const image of release.programs?.features.images ?? []) {
    const [name, files] = [`${release.module.name}/${image}`, filesBelow(release, `images/${image}`)];
    const place = registry ? [registry.address, registry.epoch, view.get(nodes, node)?.facts?.arch] : node;
    const key = digestOf([name, files, place]).slice(0, 16);
    builds.wanted[key] = { name, files, registry };
    const reference = view.get(images, key)?.reference;
    if (reference) builds.references[image] = reference;
    else
      builds.awaited ??= notReady('Building', `The image ${name} is not built yet.`, {
        waitsFor: { type: 'image', key },
      });
  }
  return builds;
}

/** Both runtimes read a registry's certs.d for each connection, so neither needs a restart. */
export function registryTrust(view: View, { registry, node }: Release): Shape[] {
  if (!registry) return [];
  const folder = view.get(nodes, node)?.facts?.runtime?.name === 'podman' ? 'containers' : 'docker';
  const path = `/etc/${folder}/certs.d/${registry.address}/mesh.crt`;
  return [{ id: shapeId.file(path), type: 'file', form: 'whole', path, content: registry.root }];
}
