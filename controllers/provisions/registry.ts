import { nodeName } from '../../resources/names.ts';
import { settingsOf } from '../../resources/records/node.ts';
import type { Registry } from '../../resources/records/release.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { epochOf } from './bindings.ts';
import { reachesMesh, reachFix } from './reach.ts';
import { inAssignment, type Subject, subjectOf, ReleaseError } from './subject.ts';
import { authorityOf } from './trust.ts';

/** Where a module's images go. The registry's own cannot go into itself. */
export function registryOf(view: View, subject: Subject): Registry | undefined {
  const held = subject.module.features.images.length > 0 ? holderOf(view, 'mesh-registry') : undefined;
  const holder = held && held.instance !== subject.key ? subjectOf(view, held.instance) : undefined;
  if (!holder) return undefined;
  const [name = 'registry', endpoint] =
    Object.entries(holder.endpoints).find(([it]) => it === 'registry') ?? Object.entries(holder.endpoints)[0] ?? [];
  if (!endpoint?.machinePort || !reachesMesh(endpoint.reach)) {
    const message = `The images of ${subject.assignment} go to ${holder.assignment}, which holds mesh-registry and does not reach the nodes.`;
    throw new ReleaseError('Unreachable', message, {
      fix: reachFix(holder, name, 'mesh'),
      at: inAssignment(holder, 'holds'),
    });
  }
  const address = `${nodeName(holder.node, settingsOf(view).suffix)}:${endpoint.machinePort}`;
  return { address, epoch: epochOf(view, holder.id), root: authorityOf(view).root };
}
