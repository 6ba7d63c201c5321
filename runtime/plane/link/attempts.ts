import { limits } from '../../protocol/link/limits.ts';
import { Refused } from './refusal.ts';

const MINUTE = 60_000;
const MOST_ADDRESSES = 10_000;

/** Counts refused joins by address. Good ones are not counted, so any number of machines can join from behind one NAT. */
export class Attempts {
  readonly #failures = new Map<string, { count: number; since: number }>();

  check(address: string): void {
    if ((this.#recent(address)?.count ?? 0) < limits.failedJoinsPerMinute) return;
    const message = `${address} has reached the limit of ${limits.failedJoinsPerMinute} refused joins a minute.`;
    throw new Refused(429, 'TooManyAttempts', message, 'Wait a minute, and try again with a new token.');
  }

  failed(address: string): void {
    const { count = 0, since = performance.now() } = this.#recent(address) ?? {};
    this.#failures.set(address, { count: count + 1, since });
    const [oldest] = this.#failures.keys();
    if (oldest !== undefined && this.#failures.size > MOST_ADDRESSES) this.#failures.delete(oldest);
  }

  #recent(address: string): { count: number; since: number } | undefined {
    const found = this.#failures.get(address);
    return found && performance.now() - found.since < MINUTE ? found : undefined;
  }
}
