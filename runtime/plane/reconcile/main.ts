import type { Sealer } from '../keys/sealer.ts';
import type { State } from '../state/state.ts';
import { Rehearsal, type RehearsalOptions } from './dry-run.ts';

export { loadControllers, loadStages } from './controllers.ts';
export { runControllers, type RunningControllers } from './live.ts';
export { refusalsIn } from './refusals.ts';

/** Runs the production stages on state in memory until nothing changes, against hosts that confirm everything. */
export async function rehearse(state: State, sealer: Sealer, options?: RehearsalOptions): Promise<void> {
  await (await Rehearsal.open(state, sealer, options)).settle();
}
