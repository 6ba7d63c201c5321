import type { Location } from '../../protocol/location.ts';
import { requireIdentity } from '../keys/identity.ts';

/** From the files, so that it is never behind a `secret set`. Where there is no such Secret, it gives those there are. */
export async function readStoredSecret({
  store,
  state,
  name,
}: Location & { name: string }): Promise<{ value: string } | { known: string[] }> {
  const { decryptSecret, loadStore } = await import('../store/main.ts');
  const secrets = loadStore(store).resources.filter((it) => it.kind === 'Secret');
  const spec = secrets.find((it) => it.name === name)?.spec;
  if (!spec || !('age' in spec)) return { known: secrets.map((it) => it.name) };
  return { value: (await decryptSecret(requireIdentity(state).secretKey, spec.age)) ?? '' };
}
