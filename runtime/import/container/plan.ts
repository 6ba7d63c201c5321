import { Failure } from '../../../resources/failure.ts';
import type { Survey } from '../../host/hand-over.ts';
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
  const { Config: config, HostConfig: host, NetworkSettings, State, Pod, Name } = inspected.container;
  const labels = config.Labels ?? {};
  if ('mesh.mesh' in labels) throw new Failure(`${Name.replace(/^\//, '')} is run by a mesh already.`, undefined, 1);
  const notes = new Notes();
  const origin = { folder: '/', placeOf: () => undefined, expand: (text: string) => [text] };
  const draft = new Draft(name, destination, notes);
  convert(new Field(origin, [], asCompose(name, inspected)), new Loader(notes), draft);

  const itself = new Field(origin, [name], null);
  const unit = labels.PODMAN_SYSTEMD_UNIT?.startsWith('podman-compose@') ? undefined : labels.PODMAN_SYSTEMD_UNIT;
  const keeper =
    unit ?? (labels['com.docker.swarm.task.id'] && 'Swarm') ?? (labels['io.kubernetes.pod.name'] && 'Kubernetes');
  const networks = Object.keys(NetworkSettings.Networks ?? {}).filter((it) => !/^(bridge|podman|host|none)$/.test(it));
  if (keeper) notes.add('blocks', itself, `${keeper} would start it again beside the new one`, 'Stop it there.');
  if (Pod) notes.add('blocks', itself, 'it shares its network with the rest of a pod');
  if (host.AutoRemove)
    notes.add(
      'blocks',
      itself,
      'it was started with --rm, so stopping it deletes it and its unnamed volumes',
      'Start it without.',
    );
  if (State.Status === 'paused') notes.add('blocks', itself, 'it is paused', 'Unpause it.');
  for (const { Name: secret } of config.Secrets ?? [])
    notes.add(
      'blocks',
      itself,
      `Podman's secret ${secret} cannot be read`,
      'Give it to the module with `mesh secret set`.',
    );
  for (const volume of survey.mountedOnDemand)
    notes.add(
      'blocks',
      itself,
      `the volume ${volume} is mounted only while the old container runs`,
      'Mount it on the node, and make that its `hostPath`.',
    );
  if (survey.written.length > 0)
    notes.add('dropped', itself, `what it wrote outside its mounts stays behind: ${few(survey.written)}`);
  if (networks.length > 0) {
    const fix = 'Import a whole project with `mesh import compose`.';
    notes.add('dropped', itself, `it leaves the network ${networks.join(', ')}, and the containers there`, fix);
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
