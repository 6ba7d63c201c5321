import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import fastq from 'fastq';
import type { Link } from './context.ts';
import { entitlementOf } from './entitlement.ts';
import { limits } from '../../protocol/link/limits.ts';
import { Refused } from './refusal.ts';

interface Download {
  digest: string;
  response: ServerResponse;
}

/** Serves content by digest, a few at a time for each node, so that a slow reader holds little memory. */
export class Downloads {
  readonly #link: Link;
  readonly #queues = new Map<string, fastq.queueAsPromised<Download>>();

  constructor(link: Link) {
    this.#link = link;
  }

  async serve(node: string, digest: string, response: ServerResponse): Promise<void> {
    const declaration = this.#link.mirrors.declarations.get(node)?.value?.declaration;
    if (
      !(declaration && entitlementOf(declaration).blobs.has(digest)) &&
      !this.#link.sessions.get(node)?.wasSent(digest)
    ) {
      throw new Refused(404, 'UnknownContent', "This node's declaration refers to no such content.");
    }
    const queue =
      this.#queues.get(node) ?? fastq.promise((download: Download) => this.#send(download), limits.downloadsPerNode);
    if (queue.length() >= limits.waitingDownloadsPerNode) {
      throw new Refused(429, 'TooManyDownloads', `The limit is ${limits.waitingDownloadsPerNode} downloads at once.`);
    }
    this.#queues.set(node, queue);
    queue.drain = () => void this.#queues.delete(node);
    await queue.push({ digest, response });
  }

  async #send({ digest, response }: Download): Promise<void> {
    if (response.destroyed) return;
    const bytes = this.#link.state.content.get(digest);
    if (!bytes) {
      this.#link.log.error('declared content is missing or damaged', { digest });
      const fix = 'Restart `mesh up`, which stores the content of every module again.';
      throw new Refused(404, 'MissingContent', "That content is missing from the control plane's state.", fix);
    }
    response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': bytes.length }).end(bytes);
    await finished(response).catch(() => undefined);
  }
}
