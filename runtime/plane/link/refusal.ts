import type { Refusal } from '../../../resources/link.ts';

/** An HTTP answer that says no. */
export class Refused extends Error {
  readonly status: number;
  readonly refusal: Refusal;

  constructor(status: number, reason: string, message: string, fix?: string) {
    super(message);
    this.status = status;
    this.refusal = { reason, message, fix };
  }
}
