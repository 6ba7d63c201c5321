import { digestOf } from '../../resources/digest.ts';
import {
  type Attachment,
  type ContainerRun,
  type ContainerShape,
  type ImagePin,
  SINGLETON,
  withoutCare,
} from '../../resources/shapes/container.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import type { Item } from '../applier.ts';
import { Setback } from '../setback.ts';
import { lacksLimit } from './cgroups.ts';
import { folderOf } from './data/folders.ts';
import type { WantedImage } from './images.ts';
import type { Container } from './inspect.ts';
import { label } from './runtime.ts';

export interface ContainerMemory {
  /** By network. */
  addresses: Record<string, string>;
  /** When it was first ready, and at which digest. */
  ready?: { digest: string; at: number };
  /** What its image's name meant when it last started, and the fingerprint that it had then. */
  started?: { name: string; pin: ImagePin; fingerprint: string; volumes?: string[] };
  /** Of one that runs once: the fingerprint at which it has. */
  completed?: string;
  /** Of one that runs once: the end of the failed run after which it was last started again. */
  retriedAfter?: number;
}

export type ContainerItem = Item<ContainerShape, ContainerMemory>;

/** Of all that can only be changed by making the container again. */
export function fingerprintOf(shape: Declared<ContainerShape>): string {
  const { id, digest, needs, after, restarts, reloads, keep, trial, ...fixed } = withoutCare(shape);
  return digestOf(fixed).slice(0, 32);
}

/** A repair runs the image that ran before, also where the control plane has yet to hear which that is. */
export function wantedImage({ shape, memory }: ContainerItem): WantedImage {
  const own =
    memory?.started?.name === shape.image && !shape.image.includes('sha256:') ? memory.started.pin : undefined;
  const keeps = memory?.started?.fingerprint === fingerprintOf(shape);
  return { ...shape, pin: shape.pin && !shape.pin.optional ? shape.pin : keeps ? (own ?? shape.pin) : shape.pin };
}

export function attachmentsOf(spec: ContainerRun): Attachment[] {
  return spec.hostNetwork ? [] : (spec.networks ?? []);
}

export function networksOf(spec: ContainerRun): string[] {
  return attachmentsOf(spec).map(({ name }) => name);
}

export function isCurrent(container: Container, shape: Declared<ContainerShape>): boolean {
  const attached = networksOf(shape).every((name) => name in container.addresses);
  return attached && !lacksLimit(container.labels) && container.labels[label.fingerprint] === fingerprintOf(shape);
}

/** What two containers of one role cannot both have. */
export function claimsOf(shape: ContainerShape, volumes: string[]): string[] {
  const { mounts = [], ports = [], hostNetwork, labels, role, once } = shape;
  if (once) return [];
  return [
    ...(volumes.length > 0 ? [folderOf(role) ?? 'its volumes'] : []),
    ...(labels?.[SINGLETON] ? ['its turn to run'] : []),
    ...mounts.filter(({ data }) => data).map(({ source }) => source),
    ...ports.map(({ port, protocol }) => `port ${port}/${protocol}`),
    ...(hostNetwork ? ["the machine's network"] : []),
  ];
}

export function heldClaims(container: Container): string[] {
  const anonymous = container.volumes.length > 0 ? [folderOf(container.labels[label.role]) ?? 'its volumes'] : [];
  return [...(JSON.parse(container.labels[label.claims] ?? '[]') as string[]), ...anonymous];
}

/** The paths of its volumes that only its image declares. */
export function volumesOf({ labels, volumes }: Container): string[] {
  return [...(JSON.parse(labels[label.volumes] ?? '[]') as string[]), ...volumes.map(({ target }) => target)].sort();
}

export function hasData({ mounts = [] }: ContainerShape, container: Container): boolean {
  return mounts.some(({ data, readOnly }) => data && !readOnly) || volumesOf(container).length > 0;
}

/** What a container needs once the one whose network it shares has been replaced, or has started anew. */
export function networkRepair(container: Container, other: Container | undefined): 'create' | 'restart' | undefined {
  if (container.labels[label.networkOf] !== other?.id) return 'create';
  return other && other.status === 'running' && other.startedAt > container.startedAt ? 'restart' : undefined;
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
