import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { hostPaths } from '../../resources/paths.ts';
import type { ContainerRun, ContainerShape } from '../../resources/shapes/container.ts';
import { plainText } from '../../resources/shapes/text.ts';
import { cleanEnvironment, lastLines } from '../program.ts';
import { diskFull, Setback } from '../setback.ts';
import { digestIn, type Image, imageOf, isSameRepository, qualified, repositoryOf } from './image.ts';
import { type ImageInspector, imageInspector } from './image-inspector.ts';
import { dockerEndpoint, type Runtime } from './runtime.ts';
import type { Scratch } from './scratch.ts';

export type WantedImage = Pick<ContainerShape, 'image' | 'auth' | 'pin' | 'platform'>;

export interface LocalImage extends Image {
  /** What to run it by. */
  reference: string;
}

export interface Pull {
  image: string;
  progress: string;
  /** Never rejects. */
  done: Promise<void>;
  finished: boolean;
  failure?: Setback;
}

const LONGEST_PULL = 4 * 3600_000;

export class Images {
  private readonly pulls = new Map<string, Pull>();
  private readonly looks = new Map<string, Promise<LocalImage | undefined>>();
  private readonly known = new Map<string, Image>();
  /** The references whose pull has ended. What a registry did not give, or gave for another platform, it will not. */
  private readonly tried = new Set<string>();
  private readonly inspect: ImageInspector;

  constructor(
    private readonly runtime: Runtime,
    private readonly scratch: Scratch,
  ) {
    this.inspect = imageInspector(runtime);
  }

  /** The image that is meant, if it is on this machine. */
  async find({ image, pin, platform }: WantedImage): Promise<LocalImage | undefined> {
    const named = await this.first(this.candidates(image));
    if (!pin) {
      const architecture = platform?.split('/')[1];
      return !architecture || architecture === named?.architecture || this.tried.has(image) ? named : undefined;
    }
    if (named && (named.id === pin.id || (pin.digest && digestIn(named, image) === pin.digest))) return named;
    const exact = pin.digest && `${repositoryOf(image)}@${pin.digest}`;
    const pinned = await this.first([...(exact ? this.candidates(exact) : []), pin.id]);
    return pinned ?? (pin.optional && (!exact || this.tried.has(exact)) ? named : undefined);
  }

  /** What an id means never changes, so it is asked for once. */
  async byId(id: string): Promise<Image | undefined> {
    return this.known.get(id) ?? this.look(id);
  }

  /** Starts a pull, unless one of this image is under way. */
  pull(wanted: WantedImage): Pull {
    const { image, pin } = wanted;
    const key = `${image} ${pin?.id}`;
    const running = this.pulls.get(key);
    if (running) return running;
    const pull: Pull = { image, progress: `pulling ${image}`, done: Promise.resolve(), finished: false };
    pull.done = this.obtain(wanted, pull)
      .catch(
        (error: unknown) => void (pull.failure = error instanceof Setback ? error : pullFailure(image, String(error))),
      )
      .finally(() => {
        pull.finished = true;
        this.pulls.delete(key);
      });
    this.pulls.set(key, pull);
    return pull;
  }

  private async first(references: string[]): Promise<LocalImage | undefined> {
    for (const reference of references) {
      const found = await this.look(reference);
      if (found) return found;
    }
    return undefined;
  }

  /** Containers that start together share one look at their image. */
  private look(reference: string): Promise<LocalImage | undefined> {
    const look =
      this.looks.get(reference) ??
      this.inspect(reference)
        .then((raw) => {
          const image = raw && imageOf(raw);
          if (image) this.known.set(image.id, image);
          return image && { ...image, reference };
        })
        .finally(() => this.looks.delete(reference));
    this.looks.set(reference, look);
    return look;
  }

  /** Podman would match a short name with any registry's image that ends in it. */
  private candidates(image: string): string[] {
    const short = this.runtime.name === 'podman' && qualified(image) !== image;
    return short ? [`localhost/${image}`, qualified(image)] : [image];
  }

  private async obtain(wanted: WantedImage, pull: Pull): Promise<void> {
    const { image, pin } = wanted;
    if (pin && !pin.digest && !pin.optional) throw gone(image, pin.id);
    if (!pin?.digest) return this.download(image, wanted, pull);
    const exact = `${repositoryOf(image)}@${pin.digest}`;
    await this.download(exact, wanted, pull).catch(async (error: unknown) => {
      if (!pin.optional) throw error;
      this.tried.add(exact);
      if (!(await this.find(wanted))) await this.download(image, wanted, pull);
    });
  }

  private async download(reference: string, { auth, platform }: WantedImage, pull: Pull): Promise<void> {
    const login = auth && this.scratch.write('config.json', loginFile(auth));
    try {
      const child = execa(this.runtime.name, await this.pullArguments(reference, platform, login), {
        env: cleanEnvironment(),
        extendEnv: false,
        stdin: 'ignore',
        all: true,
        reject: false,
        timeout: LONGEST_PULL,
      });
      const layers = new Map<string, boolean>();
      for await (const line of child.iterable({ from: 'all' })) {
        pull.progress = `pulling ${pull.image}${countLayers(layers, line)}`;
      }
      const { failed, stderr } = await child;
      if (failed) throw pullFailure(reference, lastLines(stderr, 1)[0] ?? 'the pull was ended');
    } finally {
      login?.discard();
    }
    this.tried.add(reference);
    const pulled = await this.look(this.candidates(reference).at(-1)!);
    if (!pulled) return;
    mkdirSync(hostPaths.pulled, { recursive: true, mode: 0o700 });
    appendFileSync(noteOf(pulled.id), `${pulled.reference}\n`);
  }

  private async pullArguments(
    image: string,
    platform?: string,
    login?: { folder: string; path: string },
  ): Promise<string[]> {
    const pull = ['pull', ...(platform ? [`--platform=${platform}`] : [])];
    if (this.runtime.name === 'docker') {
      // Another config folder also hides the operator's context, and with it the daemon's address.
      const own = login ? [`--config=${login.folder}`, `--host=${await dockerEndpoint()}`] : [];
      return [...own, ...pull, '--', image];
    }
    // Docker lets a registry on loopback do without TLS.
    const plain = /^(localhost|127(\.\d+){3})(:\d+)?\//.test(image) ? ['--tls-verify=false'] : [];
    return [...pull, ...plain, ...(login ? [`--authfile=${login.path}`] : []), '--', qualified(image)];
  }
}

/** Whether we fetched it from the repository that this reference names. */
export function wasPulled(id: string, reference: string): boolean {
  const names = existsSync(noteOf(id)) ? readFileSync(noteOf(id), 'utf8').split('\n') : [];
  return names.some((name) => isSameRepository(name, reference));
}

function noteOf(id: string): string {
  return `${hostPaths.pulled}/${id.replace('sha256:', '')}`;
}

function gone(image: string, id: string): Setback {
  return new Setback({
    state: 'failed',
    reason: 'ImageGone',
    message: `cannot pull ${image}: this release runs ${id.slice(0, 19)}, which came from no registry and has been removed`,
    fix: 'Load that image again, or give the one that you mean a new tag and name it under `images` in the assignment.',
  });
}

/** Takes in a line of a pull's output. Without a terminal, Podman says when a layer starts, but not when it ends. */
export function countLayers(layers: Map<string, boolean>, line: string): string {
  const [, docker, step] = /^([0-9a-f]{12}): (.*)/.exec(line) ?? [];
  const podman = /^Copying blob (?:sha256:)?([0-9a-f]{12})/.exec(line)?.[1];
  const layer = docker ?? podman;
  if (layer) layers.set(layer, step === 'Pull complete' || step === 'Already exists');
  if (layers.size === 0) return '';
  const done = [...layers.values()].filter(Boolean).length;
  return `: ${done > 0 ? `${done} of ` : ''}${layers.size} layer${layers.size === 1 ? '' : 's'}`;
}

function loginFile({ registry, username, password }: NonNullable<ContainerRun['auth']>): string {
  const entry = { auth: Buffer.from(`${username}:${plainText(password)}`).toString('base64') };
  const hub = /^((index|registry-1)\.)?docker\.io$/.test(registry);
  return JSON.stringify({ auths: { [hub ? 'https://index.docker.io/v1/' : registry]: entry } });
}

function pullFailure(image: string, cause: string): Setback {
  const denied = /unauthorized|denied|authentication required|no basic auth|invalid username/i.test(cause);
  const message = `cannot pull ${image}: ${cause.replace(/^Error( response from daemon)?: /, '')}`;
  return (
    diskFull(message) ??
    new Setback({
      state: 'failed',
      reason: 'PullFailed',
      message,
      fix: denied
        ? "Check the image's name. If it is private, give its registry's login under `registries` in the Mesh."
        : "Check the image's name and tag, and that this node reaches its registry.",
    })
  );
}
