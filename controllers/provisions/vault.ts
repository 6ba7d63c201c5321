import { ready } from '../../resources/conditions.ts';
import { type Admission, instances } from '../../resources/records/instance.ts';
import { requests } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { resources } from '../../resources/records/resource.ts';
import { routes } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import { type Vault, vaults } from '../../resources/records/vault.ts';
import type { Stage } from '../../resources/stage.ts';
import { bindingsOf } from './bindings.ts';
import { secretsOf, sourcesOf } from './secrets.ts';
import { subjectsOf } from './subject.ts';

export const vaultStage: Stage<Vault> = {
  writes: vaults,
  reads: [resources.Assignment, resources.Module, requests, settings, nodes, instances, seats, routes],
  sources: [
    {
      type: instances,
      keys(key, view) {
        const admitted = view.get(instances, key)?.admitted;
        return admitted && keepsAnything(admitted) ? [admitted.id] : [];
      },
    },
  ],
  reconcile(id, context) {
    const had = context.previous?.value ?? { secrets: {}, bindings: [], unmet: {}, nodes: [], epoch: 0 };
    const subjects = subjectsOf(context.view, id);
    const value: Vault = {
      ...had,
      secrets: secretsOf(context, subjects, had.secrets),
      ...bindingsOf(context, subjects, had.bindings),
      nodes: [...new Set([...had.nodes, ...subjects.filter(hasData).map(({ node }) => node)])].sort(),
    };
    return { value, state: 'kept', conditions: [ready('Kept', `The data and secrets of ${id} stay until it is purged.`)] };
  },
};

export function keepsAnything(admission: Admission): boolean {
  const generates = Object.values(sourcesOf(admission)).some((source) => typeof source === 'object' && 'generate' in source);
  return generates || hasData(admission) || Object.keys(admission.module.spec.requires).length > 0;
}

/** Any program may write to the id's data directory. */
function hasData({ module: { spec, files } }: Admission): boolean {
  return (
    Object.values(spec.containers).some(({ data }) => Object.keys(data).length > 0) ||
    Object.keys(files).some((path) => !/^(files|config)\//.test(path))
  );
}
