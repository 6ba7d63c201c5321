import type { Where } from '../../../protocol/location.ts';
import { apiOf } from '../../api.ts';
import { withWarnings } from '../warnings.ts';
import { asDot, asMermaid, together } from './drawing.ts';
import { machinesOf } from './machines.ts';

export async function graph(
  controller: string | undefined,
  options: Where & { output?: 'mermaid' | 'dot' },
): Promise<void> {
  const draw = options.output === 'dot' ? asDot : asMermaid;
  if (controller) return void process.stdout.write(draw(together(controller, await machinesOf(controller))));
  const api = apiOf(options);
  process.stdout.write(draw((await withWarnings(api, api.call('GET /v1/graph', {}))).graph));
}
