import { type StoreStatus, storeStatus } from '../../../resources/records/resource.ts';
import { everyRecord } from '../state/every-record.ts';
import type { Exposition } from './exposition.ts';

const MOST_NAMED = 1000;
const withoutConditions = /^(resource-.*|profile|report|request|credential)$/;

/** Read from disk at each scrape, so that they cost nothing in between and are there while a controller is down. */
export async function countRecords(folder: string, metrics: Exposition): Promise<void> {
  let named = 0;
  metrics.add('mesh_holds', {}, 0);
  for await (const document of everyRecord(folder, (type) => !withoutConditions.test(type))) {
    const { type: record, key, state = '', conditions = [], holds = [], damaged } = document;
    if (record === storeStatus.name) {
      metrics.add('mesh_store_problems', {}, (document.value as StoreStatus | undefined)?.problems.length ?? 0);
      continue;
    }
    metrics.add('mesh_records', { record, state: damaged ? 'damaged' : state }, 1);
    metrics.add('mesh_holds', {}, holds.length);
    for (const { type, status, reason } of conditions) {
      metrics.add('mesh_conditions', { record, type, status, reason }, 1);
      if (status !== 'True' && named++ < MOST_NAMED)
        metrics.add('mesh_condition_unmet', { record, key, type, reason }, 1);
    }
  }
}
