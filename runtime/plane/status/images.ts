import { hostPaths, volumeName } from '../../../resources/paths.ts';
import { backends } from '../../../resources/records/backend.ts';
import { releases } from '../../../resources/records/release.ts';
import type { Records } from './records.ts';

/** By container, the image that is declared, and the digest or id that it is pinned to. */
export function imagesOf(records: Records, key: string): { container: string; image: string; pin?: string }[] {
  const { state, value } = records.document(backends, key) ?? {};
  const containerSet = state === 'rolledBack' ? value?.good : (value?.next ?? value?.good);
  return Object.entries(containerSet?.containers ?? {}).map(([container, { shape }]) => ({
    container,
    image: shape.image,
    pin: shape.pin?.digest ?? shape.pin?.id,
  }));
}

/** Where each container's data lies on the node, the volumes that only its image declares included. */
export function dataMountsOf(
  records: Records,
  key: string,
): { container: string; target: string; source: string; declared: boolean }[] {
  const { id = '', containers = {} } = records.value(releases, key) ?? {};
  const declared = Object.entries(containers).flatMap(([container, { run }]) =>
    (run.mounts ?? []).flatMap(({ source, target, data }) =>
      data ? [{ container, target, source, declared: true }] : [],
    ),
  );
  const volumes = Object.entries(records.value(backends, key)?.volumes ?? {}).flatMap(([container, targets]) =>
    targets
      .filter((target) => !declared.some((it) => it.container === container && it.target === target))
      .map((target) => ({
        container,
        target,
        source: `${hostPaths.volumes(id, container)}/${volumeName(target)}`,
        declared: false,
      })),
  );
  return [...declared, ...volumes];
}
