import type { Command } from 'commander';
import type { RestoreOptions } from '../local/main.ts';
import { command, type Where } from '../command.ts';

const work = (): Promise<typeof import('../local/main.ts')> => import('../local/main.ts');

export function register(program: Command): void {
  command(program, 'backup [file]', "Write all the control plane's state to one encrypted file, while it runs", [
    'mesh backup /mnt/backups/mesh.backup',
    "mesh backup | ssh nas 'cat > mesh.backup'",
  ]).action(async (file: string | undefined, options: Where) => (await work()).backup(file, options));

  command(program, 'restore [file]', 'Bring the state back from a backup, with the recovery key', [
    'mesh restore mesh.backup < recovery.key',
    'ssh nas cat mesh.backup | mesh restore - --key-file recovery.key',
    'mesh restore --key-only',
  ])
    .option('--key-file <file>', 'read the recovery key from this file (default: MESH_RECOVERY_KEY, else stdin)')
    .option('--key-only', 'there is no backup: bring back only the key that opens the Secrets in the store')
    .action(async (file: string | undefined, options: RestoreOptions) => (await work()).restore(file, options));

  command(program, 'recovery-key', 'Print the key that opens backups and Secrets', [
    'mesh recovery-key | pass insert --multiline mesh',
  ]).action(async (options: Where) => (await work()).printRecoveryKey(options));
}
