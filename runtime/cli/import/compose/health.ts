import type { Service } from '../draft.ts';
import type { Project } from './project.ts';
import { typed } from './settings.ts';

const TIMES = { interval: 'interval', timeout: 'timeout', retries: 'retries', start_period: 'startPeriod' };

export function carryHealth({ draft }: Project, service: Service): void {
  const check = service.field.get('healthcheck');
  if (!check) return;
  const test = check.get('test');
  const [first, ...rest] = test?.items().map((word) => word.text()) ?? [];
  if (check.get('disable')?.flag() || first === 'NONE') return draft.set(service, check.dismiss(), 'health', 'none');
  const words = first === 'CMD' ? rest : first === 'CMD-SHELL' ? rest.join(' ') : [first, ...rest];
  // Without a test, the times are those of the image's own check.
  const health: Record<string, unknown> = first ? { command: typeof test!.value === 'string' ? first : words } : {};
  for (const [key, to] of Object.entries(TIMES)) {
    const field = check.get(key);
    // To Compose, zero means the default.
    if (!field || /^(0[a-z]*)?$/.test(field.text())) continue;
    if (draft.accepts(field, 'health', { command: 'true', [to]: field.text() })) health[to] = typed(field.text());
  }
  if (Object.keys(health).length > 0) draft.set(service, test ?? check, 'health', health);
}
