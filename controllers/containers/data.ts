import { type Backend, type ContainerSet, membersOf } from '../../resources/records/backend.ts';
import type { Operation } from '../../resources/sdk/record.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { isReplacedInPlace, writesData } from './exclusive.ts';

/** Notes the volumes that its images turn out to declare. They are no part of its revision. */
export function withVolumes<L extends ContainerSet | undefined>(
  view: View,
  { node, good, next }: Backend,
  containerSet: L,
): L {
  if (!containerSet) return containerSet;
  const containers = Object.entries(containerSet.containers).map(([name, member]) => {
    const { id, image } = member.shape;
    const facts = reportOf(view, node, id)?.facts;
    const known = [next, good].map((it) => it?.containers[name]).find((it) => it?.shape.id === id && it.volumes);
    const volumes = facts?.image?.name === image ? facts.volumes : (member.volumes ?? known?.volumes);
    return [name, { ...member, volumes: volumes?.length ? volumes : undefined }];
  });
  return { ...containerSet, containers: Object.fromEntries(containers) };
}

/** By container. What an earlier release wrote is still there, so nothing is ever dropped. */
export function volumesOf({ volumes: had = {}, good, next }: Backend): Backend['volumes'] {
  const all = { ...had };
  for (const [name, { volumes }] of [good, next].flatMap((containerSet) =>
    Object.entries(containerSet?.containers ?? {}),
  )) {
    if (volumes) all[name] = [...new Set([...(all[name] ?? []), ...volumes])].sort();
  }
  return Object.keys(all).length > 0 ? all : undefined;
}

/** A declared container whose image is not the last good one, and that has been started. */
export function newerImage(view: View, { node, good }: Backend, operations: Operation[]): string | undefined {
  for (const operation of good ? operations : []) {
    if (operation.op !== 'ensure' || operation.shape.type !== 'container') continue;
    const { id, role, image } = operation.shape;
    const { digest, facts } = reportOf(view, node, id) ?? {};
    const last = membersOf(good).find(({ shape }) => shape.role === role)?.shape;
    // Another tag of the same image is the same image.
    if (last?.image === image || (last?.pin && last.pin.id === facts?.image?.id)) continue;
    // The first release's host says only that there is a container.
    if (facts?.image ? facts.image.name === image : digest === operation.digest && facts?.containerId) return image;
  }
  return undefined;
}

/** Whether going back would start an older image on data that a newer one may have changed. */
export function endangersData({ good, next, newerImage }: Backend, hasProvider: boolean): boolean {
  if (!newerImage || !(hasProvider || [...membersOf(good), ...membersOf(next)].some(writesData))) return false;
  return (
    !next ||
    Object.entries(good?.containers ?? {}).some(
      ([name, { shape }]) => isReplacedInPlace(good, next, name) && next.containers[name]?.shape.image !== shape.image,
    )
  );
}
