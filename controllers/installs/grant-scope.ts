import { provisionerAction } from '../../resources/programs.ts';
import type { Access, Grant } from '../../resources/records/install.ts';
import type { Release } from '../../resources/records/release.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { Shape } from '../../resources/shapes/shape.ts';

export interface Scope {
  view: View;
  /** The provider's. */
  node: string;
  access: Access;
  provider?: Provider;
  /** The access as it is now, with what the last round left. */
  last: Grant;
  /** The round that is under way, or would begin. */
  round: number;
  /** What is declared for this same access. */
  declared?: Shape;
  named: boolean;
  closed: boolean;
}

export interface Provider {
  key: string;
  release: Release;
  leaving: boolean;
  up: boolean;
}

/** The action that runs a step of the provider's provisioner, if it has that step. */
export function provisionerRun({ access, provider, round, declared }: Scope, step: 'grant' | 'revoke'): Shape[] {
  const key = declared?.type === 'action' && 'once' in declared.when ? declared.when.key : undefined;
  if (declared && !provider?.up && key?.startsWith(`${step}/`)) return [declared];
  if (!provider?.release.programs?.features.provisioner[step]) return [];
  // Each release of the provider is asked again, since it may have started with nothing.
  const revision = provider.up ? provider.release.revision : '';
  return [provisionerAction(provider.release, step, access, `${step}/${round}/${revision}`)];
}

export function close(scope: Scope): void {
  scope.last = { ...scope.last, round: scope.round, open: false };
  scope.closed = true;
}

export function readBack({ view, node, access }: Scope, shapes: Shape[]): Condition {
  const { providerId, provision, consumer } = access;
  return unready(view, node, shapes) ?? ready('Granted', `${providerId} has granted ${provision} to ${consumer}.`);
}

export function awaitingProvider({ node, access: { providerId, user }, provider, named }: Scope): Condition {
  if (!named) return ready('RevokeOwed', `${user} is revoked when ${providerId} runs on ${node} again.`);
  return notReady('WaitingForProvider', `${providerId} is not up on ${node}.`, {
    waitsFor: provider && { type: 'install', key: provider.key },
  });
}
