import { digestOf } from '../../resources/digest.ts';
import type { ModuleFile, Selector } from '../../resources/kinds/index.ts';
import { hostPaths } from '../../resources/paths.ts';
import { daemonName, machineEnv, moduleDirectory, programAction, programPath } from '../../resources/programs.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Programs, Release } from '../../resources/records/release.ts';
import { selects } from '../../resources/selectors.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, FileShape, Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { dataFolder } from './data.ts';
import { filesBelow } from './hooks.ts';

/** The id's own folders, and the module's executables in one of them. */
export function scriptsOf(release: Release): Shape[] {
  const { id, programs, containers } = release;
  const data = dataFolder(release);
  const scripts = Object.entries(programs?.files ?? {}).filter(([name]) => !name.startsWith('images/'));
  if (scripts.length > 0)
    return [data, moduleDirectory(id), ...scripts.map(([name, file]) => blobFile(programPath(id, name), file))];
  const mounts = Object.values(containers).flatMap(({ run }) => run.mounts ?? []);
  return mounts.some(({ source }) => source.startsWith(`${data.path}/`)) ? [data] : [];
}

export function blobFile(path: string, { blob, executable }: ModuleFile): FileShape {
  return {
    id: shapeId.file(path),
    type: 'file',
    form: 'whole',
    path,
    content: { blob },
    mode: executable ? '0755' : '0644',
  };
}

export function daemonOf(release: Release): Shape[] {
  const { id, programs, files, packages } = release;
  if (!programs?.features.daemon) return [];
  const [name, run] = [daemonName(id), programPath(id, 'daemon/run')];
  // Its files are part of its definition, so that it restarts once for an edit, and only after the migrations.
  const env = { ...machineEnv(release), MESH_REVISION: digestOf([filesBelow(release, 'daemon'), files]).slice(0, 12) };
  return [
    {
      id: shapeId.service(name),
      type: 'service',
      name,
      run: {
        description: `Meshwright daemon of ${id}`,
        command: [run],
        env,
        user: programs.daemon.user,
        workingDir: hostPaths.dataOf(id),
      },
      needs: [
        shapeId.file(run),
        shapeId.directory(hostPaths.dataOf(id)),
        ...[...packages, ...files].map((it) => it.id),
      ].map((id) => ({ id })),
    },
  ];
}

export function jobsOf(release: Release): Record<string, ActionShape> {
  const entries = (release.programs?.features.jobs ?? []).map((name) => {
    const settings = release.programs!.jobs[name];
    const when = settings?.schedule ? { schedule: settings.schedule } : { called: true as const };
    return [name, programAction(release, `jobs/${name}`, when, settings)];
  });
  return Object.fromEntries(entries);
}

export function capabilitiesOf(view: View, release: Release): Record<string, ActionShape> {
  const entries = (release.programs?.features.capabilities ?? []).map((name) => {
    const settings = release.programs!.capabilities[name];
    return [
      name,
      programAction(
        release,
        `capabilities/${name}`,
        { called: true, callers: callersOf(view, settings?.from) },
        settings,
      ),
    ];
  });
  return Object.fromEntries(entries);
}

function callersOf(
  view: View,
  from: Programs['capabilities'][string]['from'] | undefined,
): 'all' | string[] | undefined {
  if (from === undefined || from === 'all' || Array.isArray(from)) return from;
  return view.derive(nodesSelected, JSON.stringify(from));
}

function nodesSelected(view: View, selector: string): string[] {
  return view
    .list(nodes)
    .flatMap(({ key, value }) => (selects(JSON.parse(selector) as Selector, value.labels) ? [key] : []));
}
