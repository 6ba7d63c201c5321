import { understands } from '../../resources/capability.ts';
import { type Backend, backends, type ContainerSet, type Pin } from '../../resources/records/backend.ts';
import { nodes } from '../../resources/records/node.ts';
import type { ImagePin } from '../../resources/shapes/container.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { imageActionId } from './pulled-images.ts';
import { awaySince } from './turns.ts';

/** By `<assignment> <image>`, the instances that have found out what the name means, or have tried to. */
const backendsByImage = defineIndex(backends, ({ assignment, pins = [], good, next, failure }) => [
  ...new Set(
    [...pins.map(({ image }) => image), ...imagesOf(good), ...(failure ? imagesOf(next) : [])].map(
      (image) => `${assignment} ${image}`,
    ),
  ),
]);
const resolving = defineIndex(backends, ({ assignment, resolving = [] }) =>
  resolving.map((image) => `${assignment} ${image}`),
);

/** Adds what the host says that its containers run and, for an image that has yet to run here, what it means elsewhere. */
export function learnPins(view: View, backend: Backend, wanted: ContainerSet | undefined): Pin[] {
  let pins = backend.pins ?? [];
  if (!view.derive(takesPins, backend.node)) return pins;
  for (const containerSet of [backend.good, backend.next, wanted]) {
    for (const [container, { shape }] of Object.entries(containerSet?.containers ?? {})) {
      const { image } = shape;
      const known = pins.find((pin) => pin.container === container && pin.image === image);
      const seen = containerSet === wanted ? undefined : reportOf(view, backend.node, shape.id)?.facts?.image;
      const isNews =
        seen?.name === image &&
        (!known || known.inherited || known.id === seen.id || (seen.digest && seen.digest === known.digest));
      const pin: Pin | undefined = isNews
        ? {
            container,
            image,
            id: seen.id,
            digest: seen.digest ?? known?.digest,
            pulled: seen.pulled || undefined,
            ran: known?.ran,
          }
        : (known ?? inherited(view, backend, pins, container, image));
      if (pin && pin !== known) pins = known ? pins.map((it) => (it === known ? pin : it)) : [...pins, pin];
    }
  }
  return pins;
}

/** A pin is no part of a container set's revision, so learning one starts no rollout. */
export function pinned<L extends ContainerSet | undefined>(containerSet: L, pins: Pin[]): L {
  if (!containerSet || pins.length === 0) return containerSet;
  const containers = Object.entries(containerSet.containers).map(([name, member]) => {
    const { shape } = member;
    const found = pins.find(({ container, image }) => container === name && image === shape.image);
    const pin: ImagePin | undefined =
      found && !isExact(shape.image) ? { id: found.id, digest: found.digest, optional: found.optional } : undefined;
    // So that the container has gone before its image is removed.
    const after = found?.pulled ? [imageActionId(found.id)] : undefined;
    return [name, { ...member, shape: { ...shape, pin, after } }];
  });
  return { ...containerSet, containers: Object.fromEntries(containers) };
}

/** Once a release runs, each container keeps its pin and that of the image before it, which a rollback needs. */
export function prunePins(pins: Pin[], good: ContainerSet): Pin[] {
  return Object.entries(good.containers).flatMap(([name, { shape }]) => {
    const own = pins.filter(({ container }) => container === name);
    const earlier = own.findLast(({ image, ran }) => ran && image !== shape.image);
    const current = own.find(({ image }) => image === shape.image);
    return [...(earlier ? [earlier] : []), ...(current ? [{ ...current, ran: true as const }] : [])];
  });
}

/** The names in a container set whose meaning its host will be the one to find out. */
export function unresolved(view: View, node: string, containerSet: ContainerSet | undefined): string[] {
  const open = Object.values(containerSet?.containers ?? {}).filter(({ shape }) => !shape.pin && !isExact(shape.image));
  return open.length > 0 && view.derive(takesPins, node) ? [...new Set(open.map(({ shape }) => shape.image))] : [];
}

/** The instance that is finding out what one of these names means. Two that did so at once might find two images. */
export function resolverOf(view: View, key: string, assignment: string, images: string[]): string | undefined {
  for (const tag of images.map((image) => `${assignment} ${image}`)) {
    if (view.derive(sharedPin, tag).tried) continue;
    const other = view
      .find(resolving, tag)
      .find((it) => it.key !== key && view.derive(awaySince, it.value.node) === undefined);
    if (other) return other.key;
  }
  return undefined;
}

export function takesPins(view: View, node: string): boolean {
  return understands(view.get(nodes, node)?.facts);
}

function inherited(
  view: View,
  { assignment }: Backend,
  pins: Pin[],
  container: string,
  image: string,
): Pin | undefined {
  if (isExact(image)) return undefined;
  const sibling = pins.find((pin) => pin.image === image);
  const pin = sibling ?? view.derive(sharedPin, `${assignment} ${image}`).pin;
  return pin && { container, image, id: pin.id, digest: pin.digest, optional: pin.optional, inherited: true };
}

/** Only a pull proves that a digest is in a registry. An image without one belongs to its node. */
function sharedPin(view: View, tag: string): { tried: boolean; pin?: ImagePin } {
  const found = view.find(backendsByImage, tag);
  const name = tag.split(' ')[1];
  const pins = found.flatMap(({ value }) => value.pins ?? []).filter(({ image, digest }) => image === name && digest);
  const best = pins.find(({ pulled }) => pulled) ?? pins[0];
  return {
    tried: found.length > 0,
    pin: best && { id: best.id, digest: best.digest, optional: best.pulled ? undefined : true },
  };
}

function isExact(image: string): boolean {
  return image.includes('sha256:');
}

function imagesOf(containerSet: ContainerSet | undefined): string[] {
  return Object.values(containerSet?.containers ?? {}).map(({ shape }) => shape.image);
}
