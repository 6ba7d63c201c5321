import { request } from 'node:https';
import { isIP } from 'node:net';
import { Failure, messageOf } from '../../resources/failure.ts';
import { linkPaths } from '../../resources/link.ts';
import { pinnedOptions } from '../protocol/link/pinned.ts';
import type { Membership } from './membership.ts';

const PING_TIMEOUT = 4000;

/** Knows the ways to the control plane. Any of them is safe to try, since its key is pinned. */
export class Dialler {
  #membership: Membership;
  readonly #save: (membership: Membership) => Promise<void>;
  /** The way that last worked. */
  #working?: string;

  constructor(membership: Membership, save: (membership: Membership) => Promise<void>) {
    [this.#membership, this.#save] = [membership, save];
  }

  get pin(): string {
    return this.#membership.pin;
  }

  get headers(): Record<string, string> {
    return { authorization: `Bearer ${this.#membership.node}.${this.#membership.secret}` };
  }

  /** By address first: a name may lead through the mesh's own resolver, or onto its tunnel. */
  ways(): string[] {
    const { link, address, formerLink } = this.#membership;
    const ways = [address && atAddress(link, address), this.#working, link, formerLink];
    return [...new Set(ways.filter((way): way is string => Boolean(way)))];
  }

  /** The way to use for a request beside the link. */
  get way(): string {
    return this.#working ?? this.ways()[0]!;
  }

  /** `address` is where it answered, unless that is one of the mesh's own. */
  async answered(way: string, address: string | undefined, advertised: string): Promise<void> {
    const before = this.#membership;
    this.#working = way;
    if (way === before.link && address !== undefined) this.#membership = { ...before, address };
    if (advertised !== before.link && URL.canParse(advertised)) {
      const moved = await this.#knock(advertised).catch(() => undefined);
      if (moved) this.#membership = { ...before, link: advertised, address: undefined, formerLink: this.ways()[0] };
    }
    if (this.#membership !== before) await this.#save(this.#membership);
  }

  /** Makes a fresh connection. Gives the cause where there is none to be had. */
  async ping(): Promise<string | undefined> {
    try {
      await Promise.any(this.ways().map((way) => this.#knock(way)));
      return undefined;
    } catch (error) {
      return messageOf((error as AggregateError).errors[0]);
    }
  }

  #knock(way: string): Promise<true> {
    return new Promise((resolve, reject) => {
      const asking = request(
        new URL(linkPaths.ping, way),
        { ...pinnedOptions(this.pin), headers: this.headers },
        (answer) => {
          answer.resume();
          if (answer.statusCode === 204) resolve(true);
          else reject(new Failure(`${way} answered ${answer.statusCode}`));
        },
      );
      // A request that has no socket yet takes no notice of being ended.
      const timer = setTimeout(() => (reject(new Failure(`${way} did not answer`)), asking.destroy()), PING_TIMEOUT);
      asking
        .on('error', reject)
        .on('close', () => clearTimeout(timer))
        .end();
    });
  }
}

function atAddress(link: string, address: string): string {
  const url = new URL(link);
  url.hostname = isIP(address) === 6 ? `[${address}]` : address;
  return url.origin;
}
