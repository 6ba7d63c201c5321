import { compare } from '../../resources/digest.ts';
import type { ModuleContent } from '../../resources/kinds/index.ts';
import { instances, instancesByAssignment } from '../../resources/records/instance.ts';
import { resources } from '../../resources/records/resource.ts';
import { meshSeats, seatsByHolder } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { inAssignment, inModule, own, type Subject, ReleaseError } from './subject.ts';

export interface Candidate {
  assignment: string;
  id: string;
  nodes: string[];
  holdsSeat: boolean;
}

/** The provider for a requirement that has none, or whose assignment names one. */
export function choose(view: View, consumers: Subject[], provision: string): Candidate {
  const consumer = consumers[0]!;
  const all = view.derive(candidatesOf, provision).filter(({ id }) => id !== consumer.id);
  const named = own(consumer.providers, provision);
  const listed = (among: Candidate[]): string => among.map(({ assignment }) => assignment).join(', ');
  if (named) {
    const found = all.find(({ assignment }) => assignment === named);
    if (found) return found;
    throw new ReleaseError(
      'Unmet',
      `${consumer.assignment} names ${named} for ${provision}, and no such assignment provides it.`,
      {
        fix: all.length > 0 ? `Name one that does: ${listed(all)}.` : assignFix(view, provision),
        at: inAssignment(consumer, 'providers', provision),
      },
    );
  }
  const at = consumer.builtIn ? inAssignment(consumer, 'module') : inModule(consumer, 'requires', provision);
  if (all.length === 0) {
    const message = `${consumer.assignment} requires ${provision}, and nothing that is assigned provides it.`;
    throw new ReleaseError('Unmet', message, { fix: assignFix(view, provision), at });
  }
  const near = narrowed(all, ({ nodes }) => consumers.every(({ node }) => nodes.includes(node)));
  const best = narrowed(near, ({ holdsSeat }) => holdsSeat);
  if (best.length === 1) return best[0]!;
  throw new ReleaseError(
    'Ambiguous',
    `${consumer.assignment} requires ${provision}, and several provide it: ${listed(best)}.`,
    {
      fix: `Choose one in the assignment, as in \`providers: {${provision}: ${best[0]!.assignment}}\`.`,
      at: inAssignment(consumer, 'providers'),
    },
  );
}

function narrowed(all: Candidate[], test: (candidate: Candidate) => boolean): Candidate[] {
  return all.some(test) ? all.filter(test) : all;
}

/**
 * Those that are not admitted yet count too. A binding lasts, so it must not go to the second best only because the
 * best one's node was slower to link.
 */
function candidatesOf(view: View, provision: string): Candidate[] {
  const modules = view.find(modulesByProvision, provision);
  const assigned = modules.flatMap(({ value: { name, content } }) =>
    view.find(assignmentsByModule, name).map(({ value }) => ({ assignment: value, content })),
  );
  const inline = view
    .find(inlineByProvision, provision)
    .map(({ value }) => ({ assignment: value, content: value.content }));
  const found: Candidate[] = [];
  for (const {
    assignment: { name, spec },
    content,
  } of [...assigned, ...inline]) {
    const variant = (spec.selection && content?.selections[spec.selection]) || content?.base;
    const placed = view
      .find(instancesByAssignment, name)
      .filter(({ key, value }) => !value.leaving && view.document(instances, key)?.state !== 'passed');
    if (!variant || !Object.hasOwn(variant.spec.provides, provision) || placed.length === 0) continue;
    const holdsSeat = placed.some(({ key, value }) =>
      value.admitted
        ? view.find(seatsByHolder, key).some((seat) => seat.value.scope === 'mesh')
        : spec.holds.some((seat) => own(meshSeats, seat) === 'mesh'),
    );
    found.push({ assignment: name, id: spec.id ?? name, nodes: placed.map(({ value }) => value.node), holdsSeat });
  }
  return found.sort((a, b) => compare(a.assignment, b.assignment));
}

function assignFix(view: View, provision: string): string {
  const modules = view.find(modulesByProvision, provision).map(({ key }) => key);
  if (modules.length > 0) return `Assign a module that provides it to a node: ${modules.join(', ')}.`;
  return `No module provides it. Correct the name, or assign a module with \`provides: {${provision}: ...}\`.`;
}

function provisionsOf({ content, deleted }: { content?: ModuleContent; deleted?: number }): string[] {
  if (!content || deleted !== undefined) return [];
  return [
    ...new Set([content.base, ...Object.values(content.selections)].flatMap(({ spec }) => Object.keys(spec.provides))),
  ];
}

const modulesByProvision = defineIndex(resources.Module, provisionsOf);
const inlineByProvision = defineIndex(resources.Assignment, provisionsOf);
const assignmentsByModule = defineIndex(resources.Assignment, ({ spec: { module }, deleted }) =>
  typeof module === 'string' && deleted === undefined ? [module] : [],
);
