import { checkIds } from '../../resources/checks.ts';
import { resolverPaths } from '../../resources/network-layout.ts';
import { scriptFile } from '../../resources/node-scripts.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { RunningResolver } from './serving.ts';

/** Looks a mesh name up on the machine, and from `containers` too: when called, and every half minute. */
export function checkShapes({ view, facts, answers, mesh }: RunningResolver, containers: boolean): Shape[] {
  const script = scriptFile(view, facts, 'resolver/check', { needs: [{ id: shapeId.file(resolverPaths.settings) }] });
  const { path } = script;
  const env = { MESH_ID: mesh, CONTAINERS: (containers && facts.runtime?.name) || '' };
  const shared = { type: 'action' as const, env, timeout: 300_000 };
  const needs = [{ id: script.id }];
  return [
    script,
    { ...shared, id: checkIds.names, command: [path, 'now'], when: { called: true }, needs },
    {
      ...shared,
      id: checkIds.standing,
      command: [path, 'standing'],
      when: { every: 30_000 },
      undo: [path, 'forget'],
      needs: [...needs, answers],
    },
  ];
}
