import type { Sealer } from '../keys/sealer.ts';
import type { State } from '../state/state.ts';
import { DryRun, type DryRunOptions } from './dry-run.ts';

export { loadControllers, loadStages } from './controllers.ts';
export { runControllers, type RunningControllers } from './live.ts';
export { refusalsIn } from './refusals.ts';

/** Runs the production stages on state in memory until nothing changes, against hosts that confirm everything. */
export async function runDry(state: State, sealer: Sealer, options?: DryRunOptions): Promise<void> {
  await (await DryRun.open(state, sealer, options)).settle();
}
