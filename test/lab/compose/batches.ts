// Most of a comparison is waiting, so several projects run at once.
import type { Model } from './model.ts';

const MOST_SERVICES = 24;

/** No two projects of a batch want one name. Where two want one port, the later gets another, on both sides. */
export function batchesOf(models: Model[]): Model[][] {
  const batches: Model[][] = [];
  const servicesOf = (some: Model[]) => some.flatMap(({ services }) => Object.values(services));
  const namesOf = (model: Model) => [model.name, ...servicesOf([model]).flatMap((it) => it.container_name ?? [])];
  for (const model of models) {
    const fits = (batch: Model[]): boolean =>
      servicesOf([...batch, model]).length <= MOST_SERVICES &&
      !batch.flatMap(namesOf).some((name) => namesOf(model).includes(name));
    const batch = batches.find(fits) ?? (batches[batches.length] = []);
    const taken = new Set(servicesOf(batch).flatMap(({ ports = [] }) => ports.map(({ published }) => published)));
    let spare = 30_000 + 500 * batch.length;
    for (const service of servicesOf([model])) {
      for (const port of service.ports?.filter(({ published }) => published && taken.has(published)) ?? []) {
        port.published = String(spare++);
        service.moved = true;
      }
    }
    batch.push(model);
  }
  return batches;
}
