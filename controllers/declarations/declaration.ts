import { checkIds } from '../../resources/checks.ts';
import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { type Declaration, DECLARATION_VERSION } from '../../resources/declaration.ts';
import { equal } from '../../resources/digest.ts';
import { declarations, type Merged } from '../../resources/records/declaration.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { EVERY_NODE, type RecordType } from '../../resources/sdk/record.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { type Context, sameKey, type Source, type Stage, type Step, type View } from '../../resources/sdk/stage.ts';
import { declaringTypes } from '../../resources/records/index.ts';
import { reports, requests } from '../../resources/records/link.ts';
import { merge } from './merge.ts';
import { afterRestore } from './restore.ts';

/** A node that is gone may still be named by removals, which are settled here. */
const namedIn = (type: RecordType): Source => ({
  type,
  keys: (key, view) =>
    (view.document(type, key)?.operations ?? []).flatMap(({ op, node }) =>
      op === 'remove' && node !== EVERY_NODE ? [node] : [],
    ),
});

export const declarationStage: Stage<Merged> = {
  writes: declarations,
  reads: [requests, settings, nodes, ...declaringTypes, reports],
  eager: true,
  sources: [sameKey(nodes), ...declaringTypes.map(namedIn)],
  reconcile,
};

function reconcile(node: string, { view, previous, tools }: Context<Merged>): Step<Merged> {
  const own = view.operations(node);
  const before = previous?.value;
  const network = view.derive(networkOf);
  if (!network) return {};
  const head = { version: DECLARATION_VERSION, mesh: tools.mesh, node, reserved: [network] };

  const known = view.get(nodes, node);
  const tokens = own.flatMap(({ operation }) => (operation.op === 'remove' ? [operation.token] : []));
  if (!known && tokens.length === 0) return 'gone';

  const claims = known ? [...view.operations(EVERY_NODE), ...own] : [];
  const { shapes, removals, ...rest } = merge(claims, before, known?.facts?.capability ?? 0);
  // Where it never linked, or has left, nobody is there to confirm a removal.
  const hostless = !known?.facts;
  if (hostless) rest.moot = tokens;
  const wanted: Declaration = {
    ...head,
    serial: before?.declaration.serial ?? 0,
    shapes: afterResolver(shapes),
    removals: hostless ? [] : removals,
  };
  const { declaration, hold, checked } = afterRestore(view, wanted, before);
  const changed = !equal({ ...declaration, serial: 0 }, { ...before?.declaration, serial: 0 });
  const value = {
    ...rest,
    checked,
    declaration: { ...declaration, serial: declaration.serial + (changed && !hold ? 1 : 0) },
  };
  if (!hold) return { value, conditions: [ready('Declared', `${node} has its declaration`)] };
  const { detail, ...held } = hold;
  return {
    value,
    holds: [held],
    conditions: [notReady('Held', hold.message, { fix: 'Run `mesh confirm` to send it.', detail })],
  };
}

/** A container keeps the DNS that it starts with. Order is no change to a shape, so its digest stays. */
function afterResolver(shapes: Declared[]): Declared[] {
  if (!shapes.some(({ id }) => id === checkIds.dnsGate)) return shapes;
  return shapes.map((shape) =>
    shape.type === 'container' || (shape.type === 'action' && shape.in && 'temporary' in shape.in)
      ? { ...shape, after: [...(shape.after ?? []), checkIds.dnsGate] }
      : shape,
  );
}

function networkOf(view: View): string | undefined {
  return view.get(settings, 'mesh')?.network;
}
