import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { jsonOf, yamlOf } from './text/data.ts';
import { withWarnings } from './warnings.ts';

export async function render(word: string, options: Where & { output?: 'json' | 'yaml' }): Promise<void> {
  const api = apiOf(options);
  const { declaration } = await withWarnings(
    api,
    api.call('GET /v1/declaration', { node: word.replace(/^nodes?\//i, '') }),
  );
  process.stdout.write((options.output === 'json' ? jsonOf : yamlOf)(declaration));
}
