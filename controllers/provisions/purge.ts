import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { hostPaths } from '../../resources/paths.ts';
import { provisionerAction } from '../../resources/programs.ts';
import { grants, grantsByConsumer } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { releasesById } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { databaseOf, userOf, type AppIdentity } from '../../resources/records/identity.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { deleteFolder } from '../../resources/shell/folders.ts';
import { epochOf } from './bindings.ts';
import { subjectsOf } from './subject.ts';

export interface Deletion {
  /** By node. */
  shapes: Record<string, Shape[]>;
  /** What it cannot delete, a sentence each. */
  kept: string[];
  /** A provider that holds data of the id is not there to delete it. */
  absent?: Condition;
}

export function deletionOf(view: View, id: string, appIdentity: AppIdentity, at: number): Deletion {
  const all: Deletion = { shapes: {}, kept: [] };
  const add = (node: string, shape: Shape): void => void (all.shapes[node] = [...(all.shapes[node] ?? []), shape]);
  for (const node of appIdentity.nodes) {
    if (isInMesh(view, node)) add(node, deletion(id, at));
    else all.kept.push(`${hostPaths.dataOf(id)} stays on ${node}, which has left the mesh.`);
  }
  for (const binding of appIdentity.bindings) {
    const { provision, provider, providerId, password } = binding;
    for (const [node, epoch] of Object.entries(binding.used)) {
      if (epoch !== epochOf(view, providerId)) continue;
      const release = view
        .find(releasesById, providerId)
        .find(({ value }) => value.node === node && !value.leaving && !value.suspend)?.value;
      const [database, user] = [databaseOf(binding), userOf(binding)];
      if (!isInMesh(view, node)) all.kept.push(`${database} stays on ${node}, which has left the mesh.`);
      else if (!release) all.absent ??= absence(id, provider, providerId, node);
      else if (!release.programs?.features.provisioner.purge)
        all.kept.push(`${database} stays in ${provider}, which has no provisioner/purge.`);
      else {
        const access = {
          consumer: id,
          provision,
          providerId,
          node,
          database,
          user,
          password: { sealed: password.sealed },
        };
        add(node, provisionerAction(release, 'purge', access, String(at)));
      }
    }
  }
  return all;
}

/** Of the id's folder on one node, for the request made `at` that time. */
export function deletion(id: string, at: number): Shape {
  const command = deleteFolder(hostPaths.dataOf(id));
  return { id: shapeId.action(`${id}/purge`), type: 'action', command, when: { once: true, key: String(at) } };
}

export function isInMesh(view: View, node: string): boolean {
  return view.get(nodes, node) !== undefined && view.document(nodes, node)?.state !== 'left';
}

export function refusalOf(view: View, id: string): Condition | undefined {
  const assigned = view.find(assignmentsById, id)[0]?.key ?? subjectsOf(view, id)[0]?.assignment;
  if (assigned) {
    return notReady('Assigned', `${id} cannot be purged: the assignment ${assigned} uses it.`, {
      fix: `Delete the assignment, wait with \`mesh wait assignment/${assigned} --for deleted\`, and purge again.`,
    });
  }
  return borrowed(view, id);
}

/** A refusal, if an instance mounts something in the id's folder, on `node` or on any. */
export function borrowed(view: View, id: string, node?: string): Condition | undefined {
  const borrowers = view.find(instancesByBorrowedData, id);
  const borrower = borrowers.find(({ value }) => value.node === (node ?? value.node))?.value.assignment;
  if (!borrower) return undefined;
  return notReady('InUse', `${id} cannot be purged: ${borrower} mounts a path in ${hostPaths.dataOf(id)}.`, {
    fix: `Move that folder elsewhere, and change the path in ${borrower}.`,
  });
}

export function stillOpen(view: View, id: string): Condition | undefined {
  const release = view.find(releasesById, id)[0];
  const grant = view.find(grantsByConsumer, id).find(({ key }) => view.document(grants, key)?.state !== 'dormant');
  const waitsFor = release ? { type: 'release', key: release.key } : grant && { type: 'grant', key: grant.key };
  return waitsFor && notReady('Closing', `${id} is purged once it has been removed.`, { waitsFor });
}

function absence(id: string, provider: string, providerId: string, node: string): Condition {
  return notReady(
    'ProviderAbsent',
    `${id} cannot be purged: ${provider} holds data of it on ${node}, and is not running there.`,
    {
      fix: `Put ${provider} back, or delete all of its data first with \`mesh purge ${providerId}\`.`,
    },
  );
}

const assignmentsById = defineIndex(resources.Assignment, ({ name, spec, deleted }) =>
  deleted === undefined ? [spec.id ?? name] : [],
);

const instancesByBorrowedData = defineIndex(instances, ({ admitted }) => {
  const volumes = Object.values(admitted?.module.spec.containers ?? {}).flatMap((it) =>
    it.volumes.map(({ source }) => source),
  );
  const paths = [...Object.values(admitted?.data ?? {}).map(({ hostPath }) => hostPath), ...volumes];
  const home = hostPaths.dataOf('');
  return [...new Set(paths.flatMap((path) => (path.startsWith(home) ? [path.slice(home.length).split('/')[0]!] : [])))];
});
