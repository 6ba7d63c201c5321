import { declarations, deliveries } from '../../resources/records/declaration.ts';
import { declaringTypes } from '../../resources/records/index.ts';
import { reports, requests } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { EVERY_NODE, type RecordType } from '../../resources/sdk/record.ts';
import { type Controller, sameKey, type Source, type Stage } from '../../resources/sdk/stage.ts';
import { reconcileDeclaration } from './declaration.ts';
import { reconcileDelivery } from './delivery.ts';

/** A node that is gone may still be named by removals, which are settled here. */
const namedIn = (type: RecordType): Source => ({
  type,
  keys: (key, view) =>
    (view.document(type, key)?.operations ?? []).flatMap(({ op, node }) =>
      op === 'remove' && node !== EVERY_NODE ? [node] : [],
    ),
});

const declarationStage: Stage = {
  writes: declarations,
  reads: [requests, settings, nodes, ...declaringTypes, reports],
  eager: true,
  sources: [sameKey(nodes), ...declaringTypes.map(namedIn)],
  reconcile: reconcileDeclaration,
};

const deliveryStage: Stage = {
  writes: deliveries,
  reads: [declarations, reports],
  sources: [sameKey(declarations)],
  reconcile: reconcileDelivery,
};

/** It only computes, so it has no machine. It runs inside the link. */
export const controller: Controller = { name: 'declarations', stages: [declarationStage, deliveryStage] };
