import { Failure } from '../../../../resources/failure.ts';
import type { Survey } from '../../../protocol/link/host-calls.ts';
import { few } from '../compose/disk.ts';
import { Loader } from '../compose/load.ts';
import { convert } from '../compose/project.ts';
import type { Destination } from '../destination.ts';
import { Draft } from '../draft.ts';
import { Field } from '../field.ts';
import { Notes } from '../notes.ts';
import { asCompose, imageOf } from './as-compose.ts';
import type { Inspected } from './inspected.ts';

/** The module for a container, with notes on all that would make taking it over a surprise. */
export function planContainer(name: string, destination: Destination, inspected: Inspected, survey: Survey): Draft {
  const { Config: config, NetworkSettings } = inspected.container;
  const labels = config.Labels ?? {};
  requireUnmanaged(inspected);
  const notes = new Notes();
  const origin = { folder: '/', placeOf: () => undefined, expand: (text: string) => [text] };
  const draft = new Draft(name, destination, notes);
  convert(new Field(origin, [], asCompose(name, inspected)), new Loader(notes), draft);

  const itself = new Field(origin, [name], null);
  noteObstacles(notes, itself, inspected, survey);
  const networks = Object.keys(NetworkSettings.Networks ?? {}).filter((it) => !/^(bridge|podman|host|none)$/.test(it));
  if (networks.length > 0) {
    const fix = 'Import them too, or a whole project at once with `mesh import compose --adopt`.';
    notes.add('dropped', itself, `it no longer reaches the containers that stay on ${networks.join(', ')}`, fix);
  }
  if (labels['com.docker.compose.project'])
    notes.add(
      'differs',
      itself,
      '`compose up` would start the old container again, on the same data',
      'Take it out of its Compose file.',
    );
  if (imageOf(inspected) !== config.Image)
    notes.add('differs', itself, `${config.Image} does not name the image that it runs, so that is pinned by digest`);
  if (Object.keys(draft.hostPaths).length > 0) {
    const fix = `Keep the old container, or run neither \`${survey.runtime} rm --volumes\` nor \`volume prune\`.`;
    notes.add(
      'differs',
      itself,
      `its volumes are used in place, and ${survey.runtime} sees only the old container use them`,
      fix,
    );
  }
  return draft;
}

export function requireUnmanaged({ container: { Config, Name } }: Inspected): void {
  if ('mesh.mesh' in (Config.Labels ?? {}))
    throw new Failure(`${Name.replace(/^\//, '')} is run by a mesh already.`, undefined, 1);
}

/** What would keep a container from being stopped for good, made again or brought back. */
export function noteObstacles(notes: Notes, itself: Field, inspected: Inspected, survey: Survey): void {
  const { Config: config, HostConfig: host, State, Pod } = inspected.container;
  const labels = config.Labels ?? {};
  const block = (cause: string, fix?: string): void => notes.add('blocks', itself, cause, fix);
  const unit = labels.PODMAN_SYSTEMD_UNIT?.startsWith('podman-compose@') ? undefined : labels.PODMAN_SYSTEMD_UNIT;
  const keeper =
    unit ?? (labels['com.docker.swarm.task.id'] && 'Swarm') ?? (labels['io.kubernetes.pod.name'] && 'Kubernetes');
  if (keeper) block(`${keeper} would start it again beside the new one`, 'Stop it there.');
  if (Pod) block('it shares its network with the rest of a pod');
  if (host.AutoRemove)
    block('it was started with --rm, so stopping it deletes it and its unnamed volumes', 'Start it without.');
  if (State.Status === 'paused') block('it is paused', 'Unpause it.');
  for (const { Name: secret } of config.Secrets ?? [])
    block(`Podman's secret ${secret} cannot be read`, 'Give it to the module with `mesh secret set`.');
  for (const volume of survey.mountedOnDemand) {
    const fix = 'Mount it on the node, and make that its `hostPath`.';
    block(`the volume ${volume} is mounted only while the old container runs`, fix);
  }
  if (survey.written.length > 0)
    notes.add('dropped', itself, `what it wrote outside its mounts stays behind: ${few(survey.written)}`);
}
