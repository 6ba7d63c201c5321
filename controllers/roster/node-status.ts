import { unansweredSince } from '../../resources/presence.ts';
import type { Presence } from '../../resources/records/link.ts';
import type { Node } from '../../resources/records/node.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';

export interface Scope {
  name: string;
  presence?: Presence;
  /** Absent while it has no address. */
  value?: Node;
  observedGeneration?: number;
}

export function invited({ name, observedGeneration }: Scope): Condition {
  const fix = `Run \`mesh token create ${name}\` here, and \`mesh join TOKEN\` on the machine.`;
  return notReady('Invited', `${name} has not joined yet`, { fix, observedGeneration });
}

export function linked({ name, observedGeneration }: Scope): Condition {
  return ready('Linked', `${name} is linked`, { observedGeneration });
}

export function disconnected({ name, presence, observedGeneration }: Scope): Condition {
  const since = new Date(unansweredSince(presence) ?? 0).toISOString().replace(/\.\d+Z$/, 'Z');
  const what = presence?.connected ? 'has not answered' : 'has been disconnected';
  const fix = `Check that the machine is on, that its mesh-host service runs, and that it can reach the link. If it is gone for good, run \`mesh leave ${name} --force\`.`;
  return notReady('Disconnected', `${name} ${what} since ${since}`, { fix, observedGeneration });
}

export function leaving({ name, presence, observedGeneration }: Scope): Condition {
  const away = unansweredSince(presence) !== undefined;
  const fix = away ? `It is disconnected. If it is gone for good, run \`mesh leave ${name} --force\`.` : undefined;
  return notReady('Leaving', `${name} is leaving the mesh`, { fix, observedGeneration });
}
