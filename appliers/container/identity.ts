import { digestOf } from '../../resources/digest.ts';
import type { ContainerRun, ContainerShape } from '../../resources/shapes/container.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { Item } from '../applier.ts';
import { Setback } from '../setback.ts';
import type { Container } from './inspect.ts';
import { label } from './runtime.ts';

export interface ContainerMemory {
  /** By network. */
  addresses: Record<string, string>;
  /** When it was first ready, and at which digest. */
  ready?: { digest: string; at: number };
}

export type ContainerItem = Item<ContainerShape, ContainerMemory>;

/** Of all that can only be changed by making the container again. */
export function fingerprintOf(shape: Declared<ContainerShape>): string {
  const { id, digest, needs, after, restarts, reloads, keep, trial, health, auth, ...fixed } = shape;
  return digestOf(fixed).slice(0, 32);
}

export function networksOf(spec: ContainerRun): string[] {
  return spec.hostNetwork ? [] : (spec.networks ?? []).map(({ name }) => name);
}

export function isCurrent(container: Container, shape: Declared<ContainerShape>): boolean {
  const attached = networksOf(shape).every((name) => name in container.addresses);
  return attached && container.labels[label.fingerprint] === fingerprintOf(shape);
}

/** What two containers of one role cannot both have. */
export function claimsOf({ mounts = [], ports = [], hostNetwork }: ContainerShape): string[] {
  return [
    ...mounts.filter(({ data }) => data).map(({ source }) => source),
    ...ports.map(({ port, protocol }) => `port ${port}/${protocol}`),
    ...(hostNetwork ? ["the machine's network"] : []),
  ];
}

export function heldClaims(container: Container): string[] {
  return JSON.parse(container.labels[label.claims] ?? '[]') as string[];
}

export function checkNames(spec: ContainerRun, ...names: string[]): void {
  const aliases = (spec.networks ?? []).flatMap((network) => network.aliases ?? []);
  const bad =
    [...names, ...networksOf(spec), ...aliases].find((name) => !/^[a-zA-Z0-9][\w.-]{0,252}$/.test(name)) ??
    (/^[a-zA-Z0-9][\w.:/@-]*$/.test(spec.image) ? undefined : spec.image);
  if (bad === undefined) return;
  const message = `${JSON.stringify(bad)} is not a name for a container, a network or an image`;
  throw new Setback({ state: 'refused', reason: 'BadName', message });
}
