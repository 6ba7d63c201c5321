import { execa } from 'execa';
import type { ContainerRun } from '../../resources/shapes/container.ts';
import { plainText } from '../../resources/shapes/text.ts';
import { cleanEnvironment, lastLines } from '../program.ts';
import { Setback } from '../setback.ts';
import { inspect } from './inspect.ts';
import { dockerEndpoint, type Runtime } from './runtime.ts';
import type { Scratch } from './scratch.ts';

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
  private readonly present = new Map<string, string>();

  constructor(
    private readonly runtime: Runtime,
    private readonly scratch: Scratch,
  ) {}

  /** The name to run it under, where that is known without asking. It may yet prove to be missing. */
  guess(image: string): string | undefined {
    return this.present.get(image) ?? (this.candidates(image).length === 1 ? image : undefined);
  }

  /** The name to run it under, if it is on this machine. */
  async find(image: string): Promise<string | undefined> {
    this.present.delete(image);
    for (const name of this.candidates(image)) {
      if ((await inspect(this.runtime, 'image', [name])).length === 0) continue;
      this.present.set(image, name);
      return name;
    }
    return undefined;
  }

  /** Starts a pull, unless one of this image is under way. */
  pull({ image, auth }: ContainerRun): Pull {
    const running = this.pulls.get(image);
    if (running) return running;
    const pull: Pull = { image, progress: `pulling ${image}`, done: Promise.resolve(), finished: false };
    pull.done = this.download(image, auth, pull)
      .catch((error: unknown) => void (pull.failure = pullFailure(image, String(error))))
      .finally(() => {
        pull.finished = true;
        this.pulls.delete(image);
      });
    this.pulls.set(image, pull);
    return pull;
  }

  /** Podman would match a short name with any registry's image that ends in it. */
  private candidates(image: string): string[] {
    const short = this.runtime.name === 'podman' && qualified(image) !== image;
    return short ? [`localhost/${image}`, qualified(image)] : [image];
  }

  private async download(image: string, auth: ContainerRun['auth'], pull: Pull): Promise<void> {
    const login = auth && this.scratch.write('config.json', loginFile(auth));
    try {
      const child = execa(this.runtime.name, await this.pullArguments(image, login), {
        env: cleanEnvironment(),
        extendEnv: false,
        stdin: 'ignore',
        all: true,
        reject: false,
        timeout: LONGEST_PULL,
      });
      const layers = new Map<string, boolean>();
      for await (const line of child.iterable({ from: 'all' })) {
        pull.progress = `pulling ${image}${countLayers(layers, line)}`;
      }
      const { failed, stderr } = await child;
      if (failed) pull.failure = pullFailure(image, lastLines(stderr, 1)[0] ?? 'the pull was ended');
    } finally {
      login?.discard();
    }
  }

  private async pullArguments(image: string, login?: { folder: string; path: string }): Promise<string[]> {
    if (this.runtime.name === 'docker') {
      // Another config folder also hides the operator's context, and with it the daemon's address.
      const own = login ? [`--config=${login.folder}`, `--host=${await dockerEndpoint()}`] : [];
      return [...own, 'pull', '--', image];
    }
    // Docker lets a registry on loopback do without TLS.
    const plain = /^(localhost|127(\.\d+){3})(:\d+)?\//.test(image) ? ['--tls-verify=false'] : [];
    return ['pull', ...plain, ...(login ? [`--authfile=${login.path}`] : []), '--', qualified(image)];
  }
}

/** With Docker Hub spelled out where no registry is named. An image id stays as it is. */
export function qualified(image: string): string {
  if (/^(sha256:)?[0-9a-f]{64}$/.test(image) || /^(localhost|[^/]*[.:][^/]*)\//.test(image)) return image;
  return `docker.io/${image.includes('/') ? '' : 'library/'}${image}`;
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
  return new Setback({
    state: 'failed',
    reason: 'PullFailed',
    message: `cannot pull ${image}: ${cause.replace(/^Error( response from daemon)?: /, '')}`,
    fix: denied
      ? "Check the image's name. If it is private, give its registry's login under `registries` in the Mesh."
      : "Check the image's name and tag, and that this node reaches its registry.",
  });
}
