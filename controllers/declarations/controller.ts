import { issuances, trusts } from '../../resources/records/authority.ts';
import { backends } from '../../resources/records/backend.ts';
import { declarations, deliveries } from '../../resources/records/declaration.ts';
import { grants, images, installs } from '../../resources/records/install.ts';
import { reports, requests } from '../../resources/records/link.ts';
import { peerings, resolutions, zones } from '../../resources/records/network.ts';
import { names, nodes, settings } from '../../resources/records/node.ts';
import { proxies } from '../../resources/records/proxy.ts';
import { EVERY_NODE, type RecordType } from '../../resources/sdk/record.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { type Controller, sameKey, type Source, type Stage } from '../../resources/sdk/stage.ts';
import { reconcileDeclaration } from './declaration.ts';
import { reconcileDelivery } from './delivery.ts';

/** Every record that may hold operations. */
const operating: RecordType[] = [
  appIdentities,
  names,
  installs,
  grants,
  images,
  backends,
  proxies,
  issuances,
  trusts,
  upstreams,
  zones,
  resolutions,
  peerings,
];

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
  reads: [requests, settings, nodes, ...operating, reports],
  eager: true,
  sources: [sameKey(nodes), ...operating.map(namedIn)],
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
