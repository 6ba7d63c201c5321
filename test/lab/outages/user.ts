import { setTimeout as pause } from 'node:timers/promises';
import type { App } from '../apps/apps.ts';
import { Browser } from '../apps/browser.ts';
import type { Machine } from '../lab.ts';

const ROUNDS_PER_WRITE = 2;

/**
 * Uses one app all the time, and knows nothing of the mesh. Each round looks the name up in the DNS, as a container
 * would, and reads back what was stored last. Some rounds store more, and so does each after a failure.
 */
export class User {
  /** When the first of an unbroken run of failed rounds began. */
  failingSince?: number;
  lastFailed = { began: 0, ended: 0 };
  lastError = '';
  /** When the last good round that stored something began. */
  lastWrote = 0;
  /** The longest run of failures since this was last set to 0, in milliseconds. */
  longestFailure = 0;
  private readonly stored: string[] = [];
  private browser?: Browser;
  private rounds = 0;
  private stopped = false;
  private readonly ended: Promise<void>;

  constructor(
    readonly app: App,
    private readonly machine: Machine,
    private readonly host: string,
  ) {
    this.ended = this.use();
  }

  hasFailed(milliseconds: number): boolean {
    return this.lastFailed.ended - (this.failingSince ?? Infinity) >= milliseconds;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.ended;
  }

  /** Throws unless all that the app has ever accepted is there. */
  async findAll(): Promise<number> {
    const browser = new Browser(this.machine, `https://${this.host}`);
    await this.app.signIn(browser);
    for (const word of this.stored) await this.app.find(browser, word);
    return this.stored.length;
  }

  private async use() {
    while (!this.stopped) {
      const began = Date.now();
      const writes = this.rounds++ % ROUNDS_PER_WRITE === 0 || this.failingSince !== undefined;
      const failed = await this.round(writes).then(
        () => false,
        (error: Error) => Boolean((this.lastError = error.message)),
      );
      this.failingSince = failed ? (this.failingSince ?? began) : undefined;
      if (failed) [this.browser, this.lastFailed] = [undefined, { began, ended: Date.now() }];
      else if (writes) this.lastWrote = began;
      if (this.failingSince) this.longestFailure = Math.max(this.longestFailure, Date.now() - this.failingSince);
      await pause(2000);
    }
  }

  private async round(writes: boolean) {
    const { stdout } = await this.machine.run(['dig', '+short', '+time=2', '+tries=1', this.host]);
    if (!/^[\d.]+$/m.test(stdout)) throw new Error(`${this.host} has no address: ${stdout}`);
    if (!this.browser) {
      this.browser = new Browser(this.machine, `https://${this.host}`, { patience: 8 });
      await this.app.signIn(this.browser);
    }
    if (writes) {
      const word = `round-${this.rounds}-x`;
      await this.app.store(this.browser, word);
      await this.app.find(this.browser, word);
      this.stored.push(word);
    } else {
      await this.app.find(this.browser, this.stored.at(-1)!);
    }
  }
}
