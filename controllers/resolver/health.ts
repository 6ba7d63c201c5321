import { understands } from '../../resources/capability.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import type { Probe } from '../../resources/shapes/probe.ts';

/** The host asks for a mesh name at the address that containers use, and restarts a resolver that stops answering. */
export function resolverHealth(facts: MachineFacts, server: string, name: string): Probe | undefined {
  return understands(facts) ? { dns: { server, name } } : undefined;
}
