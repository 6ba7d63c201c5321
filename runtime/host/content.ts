import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../appliers/profile/proc.ts';
import { type Digest, digestOfBytes } from '../../resources/digest.ts';
import { Failure, messageOf } from '../../resources/failure.ts';
import { linkPaths } from '../../resources/link.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { type Content, plainText } from '../../resources/shapes/text.ts';
import { pinnedFetch } from '../link/pinned.ts';
import { openContent } from '../state/content.ts';
import type { ContentStore } from '../state/state.ts';
import { replaceFile } from '../state/synced-file.ts';
import type { Dialler } from './dialler.ts';

const FETCH_TIMEOUT = 600_000;

/** Content by digest: fetched once, verified, and kept so that drift is repaired with no link. */
export class ContentCache {
  readonly #folder: string;
  readonly #store: ContentStore;
  readonly #dialler: Dialler | undefined;
  readonly #fetching = new Map<Digest, Promise<Uint8Array>>();
  #fetch?: typeof fetch;

  constructor(folder: string, dialler: Dialler | undefined) {
    [this.#folder, this.#store, this.#dialler] = [folder, openContent(folder), dialler];
  }

  async bytes(content: Content): Promise<Uint8Array> {
    if (typeof content === 'string' || !('blob' in content)) return Buffer.from(plainText(content));
    const { blob } = content;
    if (!/^[0-9a-f]{64}$/.test(blob)) throw new Failure(`${JSON.stringify(blob)} is not a digest`);
    const found = this.#store.get(blob) ?? this.#fetching.get(blob);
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
    for (const blob of linked ? blobs : []) if (!this.#store.has(blob)) await this.bytes({ blob });
  }

  async #download(digest: Digest): Promise<Uint8Array> {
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
    const bytes = await ky(new URL(linkPaths.content + digest, way), options)
      .arrayBuffer()
      .then(
        (buffer) => new Uint8Array(buffer),
        (error: unknown) =>
          Promise.reject(new Failure(`its content cannot be fetched from the control plane: ${messageOf(error)}`)),
      );
    if (digestOfBytes(bytes) !== digest)
      throw new Failure('the content that the control plane sent does not match its digest');
    // One that a power cut loses is fetched again, so its folder needs no sync.
    await replaceFile(join(this.#folder, digest), bytes);
    return bytes;
  }
}
