import type { ContainerShape } from '../../resources/shapes/container.ts';
import type { Machine } from '../applier.ts';
import { fleetOf } from './fleet.ts';

/** They stay as they are otherwise, and the applier starts them again once what they need is ready. */
export async function stopContainers(machine: Machine, shapes: ContainerShape[]): Promise<void> {
  const fleet = await fleetOf(machine);
  const stop = async ({ name }: ContainerShape): Promise<void> => {
    const container = await fleet.inspect(name);
    if (container && fleet.owns(container) && !container.stopped)
      await fleet.run(['stop', container.id], { timeout: 0 });
  };
  await Promise.all(shapes.map(stop));
}
