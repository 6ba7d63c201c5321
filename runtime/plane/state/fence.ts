// A journal's writer owns the one folder in `journal/.writers/<journal>/`, whose name is its token. It makes each file
// there and renames it into place. Taking over renames the folder, so the earlier writer's next rename fails in the
// kernel: there is no moment between a check and a write at which it could have been frozen.
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../../resources/failure.ts';
import { superseded } from './backing.ts';

export class Fence {
  readonly token: number;
  /** Where this writer makes its files. */
  readonly staging: string;
  readonly #journal: string;
  readonly #folder: string;

  constructor(journals: string, journal: string) {
    this.#journal = journal;
    this.#folder = join(journals, '.writers', journal);
    // From the clock too, so that tokens still rise after the journals have been deleted.
    this.token = Math.max(Date.now(), ...this.#tokens().map((token) => token + 1));
    this.staging = join(this.#folder, String(this.token));
    try {
      this.hold();
    } catch {
      // Such as a full disk. Each commit tries again, and reports it.
    }
  }

  get isSuperseded(): boolean {
    return this.#tokens().some((token) => token > this.token);
  }

  /** Makes sure that this writer's folder is the only one, or throws because a later writer has one. */
  hold(): void {
    for (;;) {
      const tokens = this.#tokens();
      if (tokens.some((token) => token > this.token)) throw superseded(this.#journal);
      const earlier = tokens.find((token) => token < this.token);
      if (earlier !== undefined) this.#displace(join(this.#folder, String(earlier)), tokens.includes(this.token));
      else if (tokens.length === 0) mkdirSync(this.staging, { recursive: true, mode: 0o700 });
      else return;
    }
  }

  /** A rename needs no free space. */
  #displace(earlier: string, hasOwn: boolean): void {
    try {
      renameSync(earlier, hasOwn ? join(this.staging, 'earlier') : this.staging);
      for (const name of readdirSync(this.staging)) rmSync(join(this.staging, name), { recursive: true, force: true });
    } catch (error) {
      // Another writer was quicker, and the next look shows which.
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  }

  #tokens(): number[] {
    try {
      return readdirSync(this.#folder).flatMap((name) => (/^[1-9]\d{0,14}$/.test(name) ? [Number(name)] : []));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return [];
      throw error;
    }
  }
}
