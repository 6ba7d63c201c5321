import type { Departure } from '../../protocol/api/routes/nodes.ts';
import { apiOf } from '../api.ts';
import type { Where } from '../command.ts';

export async function leave(node: string, options: Where & { force?: boolean }): Promise<void> {
  for await (const departure of apiOf(options).stream('POST /v1/nodes/{node}/leave', { node, force: options.force })) {
    if (departure.step !== 'left') {
      process.stderr.write(`${node}: ${textOf(departure)}\n`);
      continue;
    }
    const machine = departure.reached ? 'Its data is kept.' : 'Its machine was not reached, and keeps all that it had.';
    process.stdout.write(`${node} has left the mesh. ${machine}\n`);
    process.stderr.write(
      'Its Node is invited again. Delete that from the store, unless a machine is to take its place.\n',
    );
  }
}

function textOf(departure: Exclude<Departure, { step: 'left' }>): string {
  const away = 'disconnected' in departure && departure.disconnected ? ' (it is disconnected)' : '';
  switch (departure.step) {
    case 'asked':
      return 'asked to leave';
    case 'held':
      return `held until \`mesh confirm\`: ${departure.holds.join('; ')}`;
    case 'removing':
      return `removing ${departure.assignments.join(', ')}${away}`;
    case 'restoring':
      return `putting back what the machine had${away}`;
    case 'retrying':
      return `its host could not leave, and is asked again: ${departure.cause}`;
  }
}
