import { type Initialised, loadStoreTools } from '../../plane/main.ts';
import type { Where } from '../command.ts';

export async function init({ store, state, name }: Where & { name?: string }): Promise<void> {
  printInitialised(await (await loadStoreTools()).initStore({ store, state, name }));
  process.stderr.write(
    '\nNext: describe your machines as Nodes, run `mesh up`, then `mesh token create NODE`.\n' +
      'Or make this machine the first node, with the control plane as a service: `mesh init --install`.\n',
  );
}

/** The recovery key alone goes to stdout, so that it can be piped to a password manager. */
export function printInitialised({ store, state, name, recoveryKey, resumed, files }: Initialised): void {
  process.stderr.write(
    `Made the mesh "${name}": wrote ${files.join(', ')} in ${store}.\n` +
      `${resumed ? 'It carries on with the key and the state that were' : 'Its state is'} in ${state}.\n\n` +
      'This is its recovery key. It opens backups and Secrets: keep a copy elsewhere, and out of the store.\n\n',
  );
  process.stdout.write(`${recoveryKey}\n`);
}
