import type { Declaration, Removal } from '../../resources/declaration.ts';
import { compare, digestOf } from '../../resources/digest.ts';
import { declarations, type Merged } from '../../resources/records/declaration.ts';
import { type Report, reports, requested, requestKey, requests } from '../../resources/records/link.ts';
import type { Hold } from '../../resources/sdk/record.ts';
import type { View } from '../../resources/sdk/stage.ts';

interface Checked {
  declaration: Declaration;
  hold?: Hold & { detail: string[] };
  checked?: number;
}

/**
 * A host may be ahead of state that came from an old backup. Nothing is sent to it until the operator has seen what
 * would change. Then the serial jumps past the host's, and what only the host still knows of is removed.
 */
export function afterRestore(view: View, wanted: Declaration, before: Merged | undefined): Checked {
  const { node } = wanted;
  const restoredAt = view.get(requests, requestKey('restore', 'mesh'))?.at;
  const unchecked = restoredAt !== undefined && before?.checked !== restoredAt;
  const leftovers = (before?.declaration.removals ?? []).filter(({ token }) => token.startsWith(LEFTOVER));
  const ahead = view.derive(isAhead, node);
  if (!unchecked && !ahead && leftovers.length === 0) return { declaration: wanted, checked: before?.checked };

  const report = view.get(reports, node);
  // The report that came with the backup is not the host's word.
  if (!report || (unchecked && report.afterRestore !== restoredAt))
    return { declaration: wanted, checked: before?.checked };
  if (!unchecked && !ahead) {
    const standing = leftovers.filter(
      ({ id, token }) => report.shapes[id]?.digest !== token || report.shapes[id].state !== 'removed',
    );
    return { declaration: withRemovals(wanted, standing), checked: before?.checked };
  }

  const { detail, strays } = differences(wanted, report);
  const id = digestOf(['restore', node, restoredAt, report.serial]).slice(0, 12);
  if (detail.length > 0 && report.serial > 0 && !requested(view, 'confirm', id)) {
    const message = `${node} runs something other than the restored state declares, so nothing is sent to it`;
    return { declaration: wanted, hold: { id, message, detail }, checked: before?.checked };
  }
  const removals = strays.map((stray) => ({ id: stray, token: `${LEFTOVER}${id}` }));
  const serial = ahead || detail.length > 0 ? Math.max(wanted.serial, report.serial) + 1 : wanted.serial;
  return { declaration: { ...withRemovals(wanted, removals), serial }, checked: restoredAt };
}

const LEFTOVER = 'leftover-';

/** Derived, so that a host that catches up with its declaration does not have that merged again. */
function isAhead(view: View, node: string): boolean {
  return (view.get(reports, node)?.serial ?? 0) > (view.get(declarations, node)?.declaration.serial ?? 0);
}

function differences({ shapes, removals }: Declaration, report: Report): { detail: string[]; strays: string[] } {
  const known = new Set([...shapes, ...removals].map(({ id }) => id));
  const strays = Object.entries(report.shapes).flatMap(([id, { state }]) =>
    known.has(id) || state === 'removed' ? [] : [id],
  );
  const detail = shapes.flatMap(({ id, digest }) => {
    const has = report.shapes[id];
    return has?.digest === digest ? [] : [`${has && has.state !== 'removed' ? 'change' : 'add'} ${id}`];
  });
  return { detail: [...detail, ...strays.map((id) => `remove ${id}`)], strays };
}

function withRemovals(declaration: Declaration, more: Removal[]): Declaration {
  const known = new Set([...declaration.shapes, ...declaration.removals].map(({ id }) => id));
  const removals = [...declaration.removals, ...more.filter(({ id }) => !known.has(id))];
  return { ...declaration, removals: removals.sort((a, b) => compare(a.id, b.id)) };
}
