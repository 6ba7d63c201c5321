import { posix } from 'node:path';
import type { Health } from '../../resources/shapes/container.ts';

/** What both runtimes say of an image, in one form. */
export interface Image {
  /** As `sha256:…`. */
  id: string;
  /** As `repository@sha256:…`, the one that it was pulled by first. */
  digests: string[];
  architecture: string;
  user: string;
  volumes: string[];
  health?: Health;
}

/** Times are in nanoseconds, and 0 where the image names none. */
interface Check {
  Test?: string[];
  Interval?: number;
  Timeout?: number;
  StartPeriod?: number;
  Retries?: number;
}

export interface InspectedImage {
  Id: string;
  Digest?: string;
  RepoDigests?: string[] | null;
  Architecture?: string;
  Config?: { User?: string; Volumes?: object | null; Shell?: string[] | null; Healthcheck?: Check | null } | null;
  /** Podman has it here, under either spelling. */
  Healthcheck?: Check | null;
  HealthCheck?: Check | null;
}

export function imageOf(raw: InspectedImage): Image {
  const { User: user = '', Volumes, Shell, Healthcheck } = raw.Config ?? {};
  // Podman lists the digest of this architecture's manifest too, which is of no use to a node of another.
  const isFirst = (digest: string): number => Number(digest.endsWith(`@${raw.Digest}`));
  return {
    id: imageId(raw.Id),
    digests: [...(raw.RepoDigests ?? [])].sort((a, b) => isFirst(b) - isFirst(a)),
    architecture: raw.Architecture ?? '',
    user,
    volumes: [...new Set(Object.keys(Volumes ?? {}).map((path) => posix.resolve('/', path)))].sort(),
    health: healthOf(Healthcheck ?? raw.Healthcheck ?? raw.HealthCheck ?? {}, Shell ?? ['/bin/sh', '-c']),
  };
}

export function imageId(id: string): string {
  return `sha256:${id.replace(/^sha256:/, '')}`;
}

/** The digest that an image has in the repository that this reference names. */
export function digestIn({ digests }: Image, reference: string): string | undefined {
  return digests.find((digest) => isSameRepository(digest, reference))?.split('@')[1];
}

export function isSameRepository(one: string, other: string): boolean {
  const short = (name: string): string => repositoryOf(name).replace(/^(docker\.io\/)?(library\/)?/, '');
  return short(one) === short(other);
}

export function repositoryOf(reference: string): string {
  return reference.replace(/(:[\w.-]+)?(@.*)?$/, '');
}

/** With Docker Hub spelled out where no registry is named. An image id stays as it is. */
export function qualified(image: string): string {
  if (/^(sha256:)?[0-9a-f]{64}$/.test(image) || /^(localhost|[^/]*[.:][^/]*)\//.test(image)) return image;
  return `docker.io/${image.includes('/') ? '' : 'library/'}${image}`;
}

function healthOf({ Test: [kind, ...words] = [], ...check }: Check, shell: string[]): Health | undefined {
  if (kind !== 'CMD' && kind !== 'CMD-SHELL') return undefined;
  const milliseconds = (time = 0): number | undefined => Math.ceil(time / 1e6) || undefined;
  return {
    command: kind === 'CMD' ? words : [...shell, words.join(' ')],
    interval: milliseconds(check.Interval),
    timeout: milliseconds(check.Timeout) ?? 30_000,
    retries: check.Retries || undefined,
    // Docker checks every 30 s unless told otherwise, so an image may count on a minute and a half to start in.
    startPeriod: (milliseconds(check.StartPeriod) ?? 0) + (check.Interval ? 0 : 60_000),
  };
}
