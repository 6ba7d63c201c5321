import type { AssignmentSpec, Variant } from '../../resources/kinds/index.ts';
import { allWanted, wanted } from '../../resources/records/resource.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { seatsOf, unsuspendable } from './claims.ts';
import { bind } from './endpoints.ts';
import {
  choose,
  inAssignment,
  inModule,
  isObstacle,
  type Named,
  type Obstacle,
  refuse,
  type ResolvedAssignment,
} from './verdict.ts';

/** Checks all that does not depend on a node. Use it through `derive`, so that it runs once for all instances. */
export function resolveAssignment(view: View, name: string): ResolvedAssignment | Obstacle | undefined {
  const assignment = wanted(view, 'Assignment', name);
  if (!assignment) return undefined;
  const { spec } = assignment;
  const inline = typeof spec.module !== 'string';
  const moduleName = typeof spec.module === 'string' ? spec.module : name;
  const content = inline ? assignment.content : wanted(view, 'Module', moduleName)?.content;
  if (!content) {
    const fix = choose(
      moduleName,
      allWanted(view, 'Module').map((it) => it.name),
      'Add a folder with its module.yaml to the store.',
      false,
    );
    return refuse(
      'UnknownModule',
      `${name} names the module "${moduleName}", and the store has no valid module of that name.`,
      fix,
      inAssignment(name, 'module'),
    );
  }
  const module =
    spec.selection === undefined ? content.base : new Map(Object.entries(content.selections)).get(spec.selection);
  if (!module) {
    const fix = choose(
      spec.selection ?? '',
      Object.keys(content.selections),
      'Remove `selection`, or add the folder under selections/.',
    );
    return refuse(
      'UnknownSelection',
      `${moduleName} has no selection "${spec.selection}".`,
      fix,
      inAssignment(name, 'selection'),
    );
  }
  const named = { assignment: name, moduleName, inline };
  const obstacle =
    (content.builtIn ? unrunnable(name, moduleName, spec) : undefined) ??
    unsuspendable(name, spec) ??
    undeclared(name, moduleName, spec, module) ??
    unset(name, spec, module) ??
    unjoined(name, moduleName, spec, module) ??
    cycle(view, named, module);
  if (obstacle) return obstacle;
  const nodeSeats = seatsOf(view, named, spec, module);
  if (isObstacle(nodeSeats)) return nodeSeats;
  const endpoints = bind(assignment, module);
  if (isObstacle(endpoints)) return endpoints;
  const { id = name, team, joins, images, selection, env, data, providers, holds, suspend } = spec;
  return {
    ...named,
    id,
    team,
    joins,
    images,
    builtIn: content.builtIn,
    selection,
    module,
    env,
    data,
    providers,
    holds,
    suspend,
    nodeSeats,
    endpoints: Object.fromEntries(endpoints),
  };
}

export function dataNames({ spec }: Pick<Variant, 'spec'>): string[] {
  return [...new Set(Object.values(spec.containers).flatMap(({ data }) => Object.keys(data)))];
}

function undeclared(name: string, moduleName: string, spec: AssignmentSpec, module: Variant): Obstacle | undefined {
  const parts = [
    ['env', 'Variable', 'variable', Object.keys(module.spec.env)],
    ['endpoints', 'Endpoint', 'endpoint', Object.keys(module.spec.endpoints)],
    ['data', 'Data', 'data directory', dataNames(module)],
    ['images', 'Container', 'container', Object.keys(module.spec.containers)],
    ['providers', 'Requirement', 'requirement', Object.keys(module.spec.requires)],
  ] as const;
  for (const [field, reason, noun, known] of parts) {
    const stray = Object.keys(spec[field] ?? {}).find((key) => !known.includes(key));
    if (stray === undefined) continue;
    const fix = choose(stray, known, 'Declare it in the module, or remove it here.');
    return refuse(
      `Undeclared${reason}`,
      `${name} sets "${stray}", and the module ${moduleName} declares no such ${noun}.`,
      fix,
      inAssignment(name, field, stray),
    );
  }
  return undefined;
}

function unrunnable(name: string, moduleName: string, { suspend, nodes }: AssignmentSpec): Obstacle | undefined {
  if (moduleName !== 'control-plane') return undefined;
  if (suspend)
    return refuse(
      'ControlPlane',
      `${name} cannot be suspended: nothing would be left to resume it.`,
      'Remove `suspend`.',
      inAssignment(name, 'suspend'),
    );
  return (
    nodes &&
    refuse(
      'ControlPlane',
      `${name} runs on the one node that has the store.`,
      'Name that one with `node`.',
      inAssignment(name, 'nodes'),
    )
  );
}

function unset(name: string, spec: AssignmentSpec, module: Variant): Obstacle | undefined {
  const missing = Object.entries(module.spec.env).flatMap(([variable, source]) =>
    typeof source === 'object' && 'required' in source && !Object.hasOwn(spec.env, variable) ? [variable] : [],
  );
  if (missing.length === 0) return undefined;
  return refuse(
    'MissingVariable',
    `${name} must set ${missing.join(', ')}: the module gives no default.`,
    'Add a value under `env`.',
    inAssignment(name, 'env'),
  );
}

/** A module does not choose whose containers it can reach. */
function unjoined(name: string, moduleName: string, spec: AssignmentSpec, module: Variant): Obstacle | undefined {
  const teams = [spec.team, ...(spec.joins ?? [])];
  const [team] =
    Object.entries(module.spec.networks ?? {}).find(([it, { external }]) => external && !teams.includes(it)) ?? [];
  if (team === undefined) return undefined;
  const message = `${moduleName} is on the external network "${team}", and ${name} does not join that team.`;
  return refuse('NotJoined', message, `Add ${team} to \`joins\`.`, inAssignment(name, 'joins'));
}

function cycle(view: View, named: Named, module: Variant): Obstacle | undefined {
  const cleared = new Set<string>();
  const walk = (path: string[], dependsOn: string[]): string[] | undefined => {
    for (const next of dependsOn) {
      if (path.includes(next)) return [...path, next];
      const found = cleared.has(next)
        ? undefined
        : walk([...path, next], wanted(view, 'Module', next)?.spec.dependsOn ?? []);
      if (found) return found;
      cleared.add(next);
    }
    return undefined;
  };
  const found = walk([named.moduleName], module.spec.dependsOn);
  const at = inModule(named, 'dependsOn', module.spec.dependsOn.indexOf(found?.[1] ?? ''));
  return (
    found &&
    refuse(
      'Cycle',
      `these modules depend on each other in a cycle: ${found.join(' -> ')}.`,
      'Remove one of them from `dependsOn`.',
      at,
    )
  );
}
