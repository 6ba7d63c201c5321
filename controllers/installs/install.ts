import { backends } from '../../resources/records/backend.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { grants, images, type Install, installs, migrationLogs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { requests } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { machineStage } from '../../resources/sdk/machine.ts';
import { sameKey } from '../../resources/sdk/stage.ts';
import { migrationLogOf } from './frozen.ts';
import { machine } from './machine.ts';
import { observe, progressOf } from './progress.ts';
import { runningTurn } from './migration-turn.ts';

export const installStage = machineStage<Install>({
  writes: installs,
  reads: [requests, nodes, instances, appIdentities, releases],
  feedback: [migrationLogs, grants, images, backends],
  sources: [sameKey(releases)],
  machine,
  reconcile(key, context) {
    const { view, previous } = context;
    const release = view.get(releases, key);
    if (!release) return view.document(releases, key) && previous?.value ? {} : 'gone';
    const running = runningTurn(context, release.node, migrationLogOf(view, release.id));
    // A removal does not wait for it: an interrupted migration runs again.
    if (running && (running.migration.done || !release.leaving)) {
      return { value: { ...previous!.value!, migration: running.migration }, conditions: [running.condition] };
    }
    if (release.leaving && !previous?.value) return 'gone';

    const progress = progressOf(key, context, release);
    const from = previous?.value?.revision === release.revision && !progress.data.held ? previous.state : undefined;
    const emitted = machine.step(from, observe(progress, context), progress);
    const { held } = progress;
    return { emitted, holds: held && [held.hold], wakeAt: held?.wakeAt };
  },
});
