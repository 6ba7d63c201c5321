import type { Controller, Stage } from '../../../resources/sdk/stage.ts';
import { type ControllerName, controllerNames } from './names.ts';

// Lazily, so that a controller's process sets up no other's code.
const loaders: Record<ControllerName, () => Promise<{ controller: Controller }>> = {
  roster: () => import('../../../controllers/roster/controller.ts'),
  assignments: () => import('../../../controllers/assignments/controller.ts'),
  seats: () => import('../../../controllers/seats/controller.ts'),
  routes: () => import('../../../controllers/routes/controller.ts'),
  provisions: () => import('../../../controllers/provisions/controller.ts'),
  installs: () => import('../../../controllers/installs/controller.ts'),
  containers: () => import('../../../controllers/containers/controller.ts'),
  resolver: () => import('../../../controllers/resolver/controller.ts'),
  network: () => import('../../../controllers/network/controller.ts'),
  declarations: () => import('../../../controllers/declarations/controller.ts'),
};

export async function loadControllers(
  names: readonly ControllerName[] = [...controllerNames, 'declarations'],
): Promise<Controller[]> {
  return Promise.all(names.map(async (name) => (await loaders[name]()).controller));
}

/** By rank. */
export async function loadStages(names?: readonly ControllerName[]): Promise<Stage[]> {
  return (await loadControllers(names)).flatMap(({ stages }) => stages).sort((a, b) => a.writes.rank - b.writes.rank);
}
