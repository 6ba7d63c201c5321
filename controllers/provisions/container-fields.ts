// How each field of a container's schema reaches its shape. A new field is copied as it is, and does not compile
// until the shape has it, or it is listed here as one that other code turns into something else.
import type { ContainerSpec } from '../../resources/schema/container.ts';
import type { ContainerRun } from '../../resources/shapes/container.ts';

/** Read in containers.ts, mounts.ts and networks.ts. */
const TRANSLATED = [
  ...(['image', 'build', 'env', 'labels', 'gpus', 'certificate', 'trustMesh'] as const),
  ...(['health', 'restartUnhealthy', 'once', 'singleton', 'dependsOn'] as const),
  ...(['data', 'volumes', 'networks', 'addresses', 'aliases', 'networkOf'] as const),
] satisfies (keyof ContainerSpec)[];

/** Their default is empty, and a shape that said so would differ from one made before they existed. */
const EMPTY_BY_DEFAULT: string[] = [
  'hosts',
  'devices',
  'capAdd',
  'capDrop',
  'tmpfs',
  'securityOpt',
  'groupAdd',
  'sysctls',
  'ulimits',
] satisfies (keyof ContainerSpec)[];

type PlainField = Exclude<keyof ContainerSpec, (typeof TRANSLATED)[number]>;

/** The fields that go to the runtime as they are written, but for those that are unset. */
export function plainFieldsOf(spec: ContainerSpec): Pick<ContainerRun, PlainField> {
  const all: Pick<ContainerRun, PlainField> = spec;
  const isSet = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && value !== false && !(EMPTY_BY_DEFAULT.includes(name) && isEmpty(value as object));
  const isPlain = ([name]: [string, unknown]): boolean => !(TRANSLATED as string[]).includes(name);
  return Object.fromEntries(Object.entries(all).filter(isPlain).filter(isSet));
}

export function withoutEmpty<T extends Record<string, object>>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as Partial<T>;
}

function isEmpty(value: object): boolean {
  return Object.keys(value).length === 0;
}
