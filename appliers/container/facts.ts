import { equal } from '../../resources/digest.ts';
import type { ShapeFacts } from '../../resources/shapes/report.ts';
import { fixedAddresses, type Fleet } from './fleet.ts';
import { type ContainerItem, type ContainerMemory, fingerprintOf, volumesOf } from './identity.ts';
import { digestIn } from './image.ts';
import { wasPulled } from './images.ts';
import type { Container } from './inspect.ts';

/** What a container that is as declared runs, and on what. It is remembered, so that it outlasts the container. */
export async function factsOf(fleet: Fleet, item: ContainerItem, container: Container): Promise<ShapeFacts> {
  const { shape, memory } = item;
  const image = await fleet.images.byId(container.image);
  const pin = { id: container.image, digest: image && digestIn(image, shape.image) };
  const volumes = volumesOf(container);
  const started = { name: shape.image, pin, fingerprint: fingerprintOf(shape), volumes };
  const ran = container.startedAt > 0;
  if (ran && !equal(started, memory?.started)) {
    // The container itself says all this for as long as it is there, so nothing waits for the disk.
    item.remember({ addresses: fixedAddresses(container), ...memory, started }).catch(() => {});
  }
  return { containerId: container.id.slice(0, 12), ...(ran ? factsFrom(started) : rememberedFacts(item)) };
}

export function rememberedFacts({ shape, memory }: ContainerItem): ShapeFacts {
  return memory?.started?.fingerprint === fingerprintOf(shape) ? factsFrom(memory.started) : {};
}

function factsFrom({ name, pin, volumes }: NonNullable<ContainerMemory['started']>): ShapeFacts {
  return { image: { name, ...pin, pulled: wasPulled(pin.id, name) || undefined }, volumes, ran: true };
}
