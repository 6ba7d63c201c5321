import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { equal } from '../../resources/digest.ts';
import type { AssignmentSpec, Variant } from '../../resources/kinds/index.ts';
import { osFamilyNames } from '../../resources/os-families.ts';
import { NO_PACKAGE, unnamedPackages } from '../../resources/packages.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { active, type Admission, instances } from '../../resources/records/instance.ts';
import type { ShapeType } from '../../resources/shapes/shape.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { inAssignment, inModule, type Obstacle, refuse, type ResolvedAssignment } from './verdict.ts';

/** One assignment as it is written, on one linked node. */
export interface Candidate {
  key: string;
  resolved: ResolvedAssignment;
  spec: AssignmentSpec;
  node: string;
  facts: MachineFacts;
  /** What it runs now. Whatever that already had is not judged again, so a changed profile never evicts. */
  standing: Admission | undefined;
}

export const byModule = defineIndex(instances, ({ node, module, unwanted }) =>
  module && !unwanted ? [`${node} ${module}`] : [],
);

/** Whether the node has what the module needs. */
export function lacks(view: View, { resolved, spec, node, facts, standing }: Candidate): Obstacle | undefined {
  const had = standing ? shapesOf(standing.module) : [];
  // Where a runtime is found, the module that installs one has nothing to do.
  if (resolved.builtIn && resolved.moduleName === 'runtime' && facts.runtime) return undefined;
  const missing = shapesOf(resolved.module).find(
    (shape) => !had.includes(shape) && !(shape === 'container' ? facts.runtime : facts.shapes.includes(shape)),
  );
  const at = inAssignment(resolved.assignment, spec.nodes ? 'nodes' : 'node');
  if (missing) {
    const partial = facts.root !== undefined || !facts.os.family;
    const installing = missing === 'container' && !partial ? view.find(byModule, `${node} runtime`)[0] : undefined;
    if (installing) {
      const waitsFor = { type: installing.value.admitted ? 'install' : instances.name, key: installing.key };
      return {
        verdict: 'waiting',
        condition: notReady('NoRuntimeYet', `${resolved.assignment} waits for ${node} to get a container runtime`, {
          waitsFor,
        }),
      };
    }
    const why = partial
      ? `${node} is a partial host (${facts.root === undefined ? facts.os.id : 'under --root'}) and applies only files, directories and actions`
      : missing === 'container'
        ? `${node} has neither Docker nor Podman`
        : `the host on ${node} applies no ${missing}s`;
    const message = `${resolved.moduleName} needs the shape "${missing}", but ${why}.`;
    if (spec.nodes && !standing) return passOver(message);
    const fix =
      missing === 'container' && !partial
        ? `Assign the module \`runtime\` to ${node}, or install either yourself.`
        : 'Assign it to another node.';
    return refuse('MissingShape', message, fix, at);
  }

  const unnamed = unnamedPackage(resolved, node, facts, standing);
  if (unnamed) return unnamed;

  const { memory, arch } = resolved.module.spec.needs;
  if (equal(standing?.module.spec.needs, resolved.module.spec.needs)) return undefined;
  if (memory !== undefined && facts.memory < memory) {
    const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)}Mi`;
    const message = `${resolved.moduleName} needs ${mebibytes(memory)} of memory, and ${node} has ${mebibytes(facts.memory)}.`;
    return refuse('NotEnoughMemory', message, 'Assign it to a larger node, or lower `needs.memory`.', at);
  }
  // `any` is the architecture of a node that has not been seen, when a store is validated.
  if (arch.length > 0 && facts.arch !== 'any' && !arch.includes(facts.arch)) {
    return refuse(
      'WrongArchitecture',
      `${resolved.moduleName} runs on ${arch.join(' or ')}, and ${node} is ${facts.arch}.`,
      'Assign it to another node.',
      at,
    );
  }
  return undefined;
}

/** The instances that it depends on, once all of them are admitted. */
export function dependenciesOf(view: View, { resolved, spec, node }: Candidate): string[] | Obstacle {
  const keys: string[] = [];
  for (const [index, module] of resolved.module.spec.dependsOn.entries()) {
    const found = view.find(byModule, `${node} ${module}`);
    const [first] = found;
    if (!first) {
      const message = `${resolved.moduleName} depends on ${module}, which is not assigned to ${node}.`;
      return refuse(
        'MissingDependency',
        message,
        `Add an Assignment with \`module: ${module}\` and \`node: ${node}\`.`,
        inModule(resolved, 'dependsOn', index),
      );
    }
    const admitted = found.filter(({ value }) => active(value)).map(({ key }) => key);
    if (admitted.length === 0) {
      const message = `${resolved.moduleName} depends on ${module}, which is not admitted on ${node}`;
      if (view.document(instances, first.key)?.state !== 'passed') {
        return {
          verdict: 'waiting',
          condition: notReady('WaitingForDependency', message, { waitsFor: { type: instances.name, key: first.key } }),
        };
      }
      return spec.nodes
        ? passOver(message)
        : refuse(
            'MissingDependency',
            `${message}.`,
            'Assign it to another node.',
            inModule(resolved, 'dependsOn', index),
          );
    }
    keys.push(...admitted);
  }
  return keys;
}

function unnamedPackage(
  resolved: ResolvedAssignment,
  node: string,
  { os }: MachineFacts,
  standing: Admission | undefined,
): Obstacle | undefined {
  const { packages } = resolved.module.spec;
  const choice = unnamedPackages(packages, os, resolved.builtIn).find(
    (each) => !standing?.module.spec.packages.some((had) => equal(had, each)),
  );
  if (!choice) return undefined;
  const written = Object.entries(choice).map(([family, name]) => `${family}: ${name}`);
  const key = osFamilyNames.find((family) => family === os.family) ?? 'default';
  return refuse(
    'UnnamedPackage',
    `${resolved.moduleName} has no name on ${os.family ?? os.id}, which ${node} runs, for its package {${written.join(', ')}}.`,
    resolved.builtIn
      ? 'Run the same release of Meshwright on this node as on the control plane, or assign it to another node.'
      : `Add \`${key}: NAME\` to that package, or \`${key}: ${NO_PACKAGE}\` if it needs none there.`,
    inModule(resolved, 'packages', packages.indexOf(choice)),
  );
}

function passOver(message: string): Obstacle {
  return { verdict: 'passed', condition: ready('PassedOver', message) };
}

function shapesOf({ spec, features }: Variant): ShapeType[] {
  const runsOurServices = spec.claims.some((seat) =>
    ['mesh-overlay', 'mesh-filter', 'mesh-resolver', 'mesh-proxy'].includes(seat),
  );
  return [
    ...(spec.packages.length > 0 ? ['package' as const] : []),
    ...(features.daemon || runsOurServices ? ['service' as const] : []),
    ...(Object.keys(spec.containers).length > 0 || features.images.length > 0 ? ['container' as const] : []),
  ];
}
