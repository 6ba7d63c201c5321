import { watch } from 'node:fs';
import { hostPaths } from '../../../resources/paths.ts';
import { record, type Samples } from '../figures.ts';
import { run } from './commands.ts';

/** Notes when each stage first commits and the host first saves, from now until `end`, which adds Docker's events. */
export function startTimeline(samples: Samples, work: string, withDocker: boolean): { end(): Promise<void> } {
  const began = now();
  const firsts = new Map<string, number>();
  const note = (step: string, at = now()) => firsts.has(step) || firsts.set(step, at - began);
  const watchers = [
    watch(`${process.env.MESH_STATE}/journal`, (_event, name) => note(name!)),
    watch(hostPaths.state, (_event, name) => name!.endsWith('.json') && !name!.includes('spare') && note(name!)),
  ];
  return {
    async end() {
      watchers.forEach((watcher) => watcher.close());
      const span = [`--since=${began / 1000}`, `--until=${now() / 1000}`, '--filter=label=mesh.mesh'];
      const events = withDocker ? await run('docker', 'events', ...span, '--format={{.Action}} {{.TimeNano}}') : '';
      for (const [, action, at] of events.matchAll(/^(\w+) (\d+)/gm)) note(`docker ${action}`, Number(at) / 1e6);
      for (const [step, at] of firsts) record(samples, `${work}, steps`, step, at);
    },
  };
}

function now(): number {
  return performance.timeOrigin + performance.now();
}
