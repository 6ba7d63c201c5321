import type { ProcessStatus } from '../../protocol/process-status.ts';
import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';

export async function ps(options: Where & { output?: 'json' }): Promise<void> {
  const { items: processes } = await apiOf(options).call('GET /v1/processes', {});
  process.stdout.write(`${options.output === 'json' ? JSON.stringify(processes, null, 2) : table(processes)}\n`);
}

function table(processes: ProcessStatus[]): string {
  const rows = [
    ['NAME', 'PID', 'STATE', 'RESTARTS', 'NOTE'],
    ...processes.map(({ name, pid, state, restarts, lastExit, error }) => {
      return [name, `${pid ?? '-'}`, state, `${restarts}`, error ?? (lastExit ? `last ended: ${lastExit}` : '')];
    }),
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join('   ')
        .trimEnd(),
    )
    .join('\n');
}
