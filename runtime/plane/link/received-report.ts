import { compare } from '../../../resources/digest.ts';
import type { Report } from '../../../resources/records/link.ts';
import type { ShapeReport } from '../../../resources/shapes/report.ts';
import { limits } from '../../protocol/link/limits.ts';

export type ReportChange = Omit<Report, 'shapes'> & { shapes: Record<string, ShapeReport | null> };

/**
 * All that a host has said on one connection. It says each thing once, so what it says of a shape that is not yet its
 * own is kept here, in case that shape is declared later.
 */
export class ReceivedReport {
  readonly #shapes = new Map<string, { report: ShapeReport; size: number }>();
  #whole: Omit<Report, 'shapes'> = { serial: 0 };
  #size = 0;

  get serial(): number {
    return this.#whole.serial;
  }

  /** Throws past the limit. */
  add({ serial, refusal, shapes }: ReportChange): void {
    this.#whole = { serial, refusal };
    for (const [id, said] of Object.entries(shapes)) {
      this.#size -= this.#shapes.get(id)?.size ?? 0;
      this.#shapes.delete(id);
      if (!said) continue;
      const report = JSON.stringify(said).length > limits.shapeReportBytes ? shortened(said) : said;
      const size = id.length + JSON.stringify(report).length;
      this.#shapes.set(id, { report, size });
      this.#size += size;
    }
    if (this.#size > limits.reportBytes) throw new Error(`its report is over the limit of ${limits.reportBytes} bytes`);
  }

  /** The part that counts. While the declaration is `held` the host has another, whose shapes show as unclaimed. */
  report(own: ReadonlySet<string>, held: boolean): Report {
    const shapes: Record<string, ShapeReport> = {};
    let room = limits.unclaimedShapes;
    for (const [id, { report }] of [...this.#shapes].sort(([a], [b]) => compare(a, b))) {
      if (own.has(id)) shapes[id] = report;
      else if ((report.state === 'unclaimed' || (held && report.state !== 'removed')) && room-- > 0) {
        shapes[id] = { digest: report.digest, state: 'unclaimed', message: report.message?.slice(0, 500) };
      }
    }
    return { ...this.#whole, shapes };
  }
}

/** Its state still counts when its logs or its diff are too long to keep. */
function shortened({ digest, state, reason, message, fix, facts = {} }: ShapeReport): ShapeReport {
  const { address, containerId, wasReady, failures } = facts;
  const logs = [`(left out: the report was over the limit of ${limits.shapeReportBytes} bytes)`];
  const texts = { message: message?.slice(0, 2000), fix: fix?.slice(0, 2000) };
  return { digest, state, reason, ...texts, facts: { address, containerId, wasReady, failures, logs } };
}
