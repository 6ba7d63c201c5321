import { closeCodes } from '../../../resources/link.ts';
import { requestKey } from '../../../resources/records/link.ts';
import { isInStore, type Link } from './context.ts';

const RETRY = 5000;
const TIMEOUT = { forced: 15_000, usual: 10 * 60_000 };

/** Shuts out nodes that were deleted, and sees off those that have left. */
export class Departures {
  /** By node, why its host could not leave. */
  readonly errors = new Map<string, unknown>();
  readonly #link: Link;
  readonly #busy = new Set<string>();

  constructor(link: Link) {
    this.#link = link;
  }

  check(node: string): void {
    const { sessions, log } = this.#link;
    if (!isInStore(this.#link, node))
      sessions.get(node)?.close(closeCodes.revoked, 'its Node was deleted from the store');
    const due = this.#due(node);
    if (!due || this.#busy.has(node)) return;
    this.#busy.add(node);
    this.#seeOff(node, due).then(
      () => {
        this.#busy.delete(node);
        this.errors.delete(node);
        log.info('node forgotten', { node, cause: due });
      },
      (error: unknown) => {
        this.#busy.delete(node);
        this.errors.set(node, error);
        log.warn('node could not leave', { node, error });
        setTimeout(() => this.check(node), RETRY).unref();
      },
    );
  }

  /**
   * A deleted Node is refused at once, but its credential is kept while the roster holds its removal for `mesh
   * confirm`. Checking out the wrong branch for a minute then costs no machine its place.
   */
  #due(node: string): 'deleted' | 'left' | 'forced' | undefined {
    const { mirrors, tables, sessions } = this.#link;
    const state = mirrors.nodes.get(node)?.state;
    const leave = tables.requests.get(requestKey('leave', node));
    if (!isInStore(this.#link, node)) {
      const known = leave ?? tables.credentials.get(node) ?? tables.profiles.get(node) ?? tables.reports.get(node);
      const letGo = !mirrors.nodes.get(node) || state === 'leaving' || state === 'left';
      return known && letGo ? 'deleted' : undefined;
    }
    if (!leave || state !== 'left') return undefined;
    if (leave.options?.force) return 'forced';
    return sessions.get(node)?.ready || !tables.credentials.get(node)?.joined ? 'left' : undefined;
  }

  /** The request goes last, so that a restart half-way takes the rest up again. */
  async #seeOff(node: string, due: 'deleted' | 'left' | 'forced'): Promise<void> {
    const { sessions, tables } = this.#link;
    const session = sessions.get(node);
    if (session?.ready) {
      const signal = AbortSignal.timeout(due === 'forced' ? TIMEOUT.forced : TIMEOUT.usual);
      await session.calls.call('leave', {}, { signal }).catch((error: unknown) => {
        if (due !== 'forced') throw error;
      });
    }
    await tables.credentials.commit(node, undefined);
    sessions.get(node)?.close(closeCodes.revoked, 'it has left the mesh');
    await Promise.all([tables.profiles.commit(node, undefined), tables.reports.commit(node, undefined)]);
    await tables.requests.commit(requestKey('leave', node), undefined);
  }
}
