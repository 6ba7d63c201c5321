import { digestOf } from '../../resources/digest.ts';
import type { ContainerSet, Member } from '../../resources/records/backend.ts';
import { type ContainerShape, SINGLETON, withoutCare } from '../../resources/shapes/container.ts';

type Definition = Omit<ContainerShape, 'id' | 'name'>;

/** By its definition, two of it cannot run side by side. A folder of the machine that it may write counts as data. */
export function isExclusive({
  mounts = [],
  devices = [],
  gpus,
  ports = [],
  hostNetwork,
  labels,
  once,
}: Definition): boolean {
  const writes = mounts.some(({ data, readOnly }) => data || !readOnly);
  const holds = devices.length > 0 || gpus !== undefined || ports.length > 0 || hostNetwork === true;
  return !once && (writes || holds || labels?.[SINGLETON] !== undefined);
}

/** As `isExclusive`, with what its image turned out to declare. */
export function runsAlone({ shape, volumes }: Member): boolean {
  return isExclusive(shape) || (volumes !== undefined && !shape.once);
}

export function hasData({ shape: { mounts = [] }, volumes }: Pick<Member, 'shape' | 'volumes'>): boolean {
  return volumes !== undefined || mounts.some(({ data }) => data);
}

export function writesData({ shape: { mounts = [] }, volumes }: Member): boolean {
  return volumes !== undefined || mounts.some(({ readOnly }) => !readOnly);
}

/** Whether a last good container stops before what `next` has in its place starts. */
export function isReplacedInPlace(
  good: ContainerSet | undefined,
  next: ContainerSet | undefined,
  name: string,
): boolean {
  const [last, successor] = [good, next].map((containerSet) => containerSet?.containers[name]);
  if (!next || !last || !(runsAlone(last) || successor?.shape.labels?.[SINGLETON])) return false;
  return !successor || definitionOf(successor.shape) !== definitionOf(last.shape);
}

/** Of all that makes the host create a container anew. */
export function definitionOf(shape: Partial<ContainerShape>): string {
  const { id, name, needs, after, ...definition } = withoutCare(shape);
  return digestOf(definition).slice(0, 8);
}
