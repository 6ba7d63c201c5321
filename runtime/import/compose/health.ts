import type { Service } from '../draft.ts';
import type { Project } from './project.ts';
import { typed } from './settings.ts';

const TIMES = { interval: 'interval', timeout: 'timeout', retries: 'retries', start_period: 'startPeriod' };

export function carryHealth({ draft }: Project, service: Service): void {
  const check = service.field.get('healthcheck');
  if (!check) return;
  const test = check.get('test');
  const [first, ...rest] = test?.items().map((word) => word.text()) ?? [];
  if (check.get('disable')?.flag() || first === 'NONE') return void check.dismiss();
  if (!test || !first) {
    const fix = "Write the image's own check as `health.command`.";
    return draft.notes.add('dropped', check.dismiss(), "it has no test, and an image's own check is not run", fix);
  }
  const words = first === 'CMD' ? rest : first === 'CMD-SHELL' ? rest.join(' ') : [first, ...rest];
  const health: Record<string, unknown> = { command: typeof test.value === 'string' ? first : words };
  for (const [key, to] of Object.entries(TIMES)) {
    const field = check.get(key);
    // To Compose, zero means the default.
    if (!field || /^(0[a-z]*)?$/.test(field.text())) continue;
    if (draft.accepts(field, 'health', { command: 'true', [to]: field.text() })) health[to] = typed(field.text());
  }
  draft.set(service, test, 'health', health);
}
