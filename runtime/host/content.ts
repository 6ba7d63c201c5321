import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digestOfFile } from '../../appliers/portable/pieces.ts';
import { namesIn } from '../../appliers/profile/proc.ts';
import type { Digest } from '../../resources/digest.ts';
import { Failure, messageOf } from '../../resources/failure.ts';
import { linkPaths } from '../../resources/link.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { type Content, plainText } from '../../resources/shapes/text.ts';
import { pinnedFetch } from '../protocol/link/pinned.ts';
import { replaceFile } from '../platform/synced-file.ts';
import type { Dialler } from './dialler.ts';

const FETCH_TIMEOUT = 600_000;

/** Content by digest: fetched once, verified, and kept so that drift is repaired with no link. */
export class ContentCache {
  readonly #folder: string;
  readonly #dialler: Dialler | undefined;
  readonly #fetching = new Map<Digest, Promise<string>>();
  #fetch?: typeof fetch;

  constructor(folder: string, dialler: Dialler | undefined) {
    [this.#folder, this.#dialler] = [folder, dialler];
  }

  async bytes(content: Content): Promise<Uint8Array> {
    if (typeof content === 'string' || !('blob' in content)) return Buffer.from(plainText(content));
    return readFileSync(await this.path(content.blob));
  }

  async path(blob: Digest): Promise<string> {
    if (!/^[0-9a-f]{64}$/.test(blob)) throw new Failure(`${JSON.stringify(blob)} is not a digest`);
    const path = join(this.#folder, blob);
    const found = existsSync(path) && digestOfFile(path) === blob ? path : this.#fetching.get(blob);
    if (found) return found;
    const fetching = this.#download(blob).finally(() => this.#fetching.delete(blob));
    this.#fetching.set(blob, fetching);
    return fetching;
  }

  /** Deletes what `shapes` do not refer to, and fetches the rest, also for a file that has never needed writing. */
  async keepOnly(shapes: Declared[], linked: boolean): Promise<void> {
    const blobs = new Set(
      shapes.flatMap((shape) =>
        'content' in shape && typeof shape.content === 'object' && 'blob' in shape.content ? [shape.content.blob] : [],
      ),
    );
    const isStray = (name: string): boolean => !blobs.has(name) && (!name.startsWith('.') || this.#fetching.size === 0);
    for (const name of namesIn(this.#folder).filter(isStray)) rmSync(join(this.#folder, name), { force: true });
    for (const blob of linked ? blobs : []) if (!existsSync(join(this.#folder, blob))) await this.path(blob);
  }

  async #download(digest: Digest): Promise<string> {
    if (!this.#dialler) throw new Failure('its content is with the control plane, and this host has not joined one');
    const { way, pin, headers } = this.#dialler;
    const { default: ky } = await import('ky');
    this.#fetch ??= pinnedFetch(pin, { keepAlive: true });
    const options = {
      fetch: this.#fetch,
      headers,
      retry: 1,
      timeout: 60_000,
      signal: AbortSignal.timeout(FETCH_TIMEOUT),
    };
    const path = join(this.#folder, digest);
    const request = async (): Promise<Response> => ky(new URL(linkPaths.content + digest, way), options);
    // One that a power cut loses is fetched again, so its folder needs no sync.
    await replaceFile(path, verified(request, digest));
    return path;
  }
}

/** The pieces of an answer as they arrive. It throws after the last, unless they have the digest. */
async function* verified(request: () => Promise<Response>, digest: Digest): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  try {
    for await (const piece of (await request()).body ?? []) {
      hash.update(piece);
      yield piece;
    }
  } catch (error) {
    throw new Failure(`its content cannot be fetched from the control plane: ${messageOf(error)}`);
  }
  if (hash.digest('hex') !== digest)
    throw new Failure('the content that the control plane sent does not match its digest');
}
