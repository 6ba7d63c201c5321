import { setImmediate as breathe, setTimeout as pause } from 'node:timers/promises';
import { type AppIdentity, appIdentities } from '../../../../resources/records/identity.ts';
import type { Document, RecordType } from '../../../../resources/sdk/record.ts';
import type { State } from '../../state/state.ts';
import type { Context } from '../context.ts';

const TURN = 100;

/** Like `list`, but other requests are served in between. */
export async function listInTurns<T>(state: State, type: RecordType<T>): Promise<Document<T>[]> {
  const documents: Document<T>[] = [];
  for (const [index, key] of state.keys(type).entries()) {
    if (index % TURN === TURN - 1) await breathe();
    const document = state.get(type, key);
    if (document) documents.push(document);
  }
  return documents;
}

/** An app's identity once `done` holds of it, or nothing if that takes longer than `timeout` milliseconds. */
export async function awaitIdentity(
  { state, signal }: Context,
  id: string,
  timeout: number,
  done: (appIdentity: AppIdentity) => boolean,
): Promise<AppIdentity | undefined> {
  for (const deadline = performance.now() + timeout; ; await pause(50, undefined, { signal })) {
    const appIdentity = state.get(appIdentities, id)?.value;
    if (appIdentity && done(appIdentity)) return appIdentity;
    if (performance.now() > deadline) return undefined;
  }
}
