import { setTimeout as pause } from 'node:timers/promises';
import type { Document } from '../../../resources/sdk/record.ts';
import { type AppIdentity, appIdentities } from '../../../resources/records/identity.ts';
import type { Mesh } from './target.ts';

/** The vault once `done` holds of it, or nothing if that takes longer than `timeout` milliseconds. */
export async function awaitVault(
  { state }: Mesh,
  id: string,
  timeout: number,
  done: (appIdentity: AppIdentity, document: Document<AppIdentity>) => boolean,
): Promise<AppIdentity | undefined> {
  const deadline = Date.now() + timeout;
  for (;;) {
    const document = state.get(appIdentities, id);
    if (document?.value && done(document.value, document)) return document.value;
    if (Date.now() > deadline) return undefined;
    await pause(50);
  }
}
