import { documentsOf, type Source } from './documents.ts';
import { guessResources } from './guess.ts';
import { LIMITS } from './limits.ts';
import { checkTemplate } from './module/references.ts';
import { complainer, variantOf } from './module/variant.ts';
import type { Problem } from './problem.ts';
import { type Reading, type Resource, resourceOf } from './resource.ts';

/** Reads a file of resources. A document that is wrong costs only itself. */
export function parseResourceFile(file: string, bytes: Uint8Array): Reading {
  const reading: Reading = { resources: [], problems: [] };
  const report = (problems: Problem[], text: string): void => {
    // Past the limit, one problem a document still tells which resources are broken.
    const room = Math.max(1, LIMITS.problemsPerFile - reading.problems.length);
    const resources = guessResources(text);
    if (resources.length === 0 && reading.problems.length >= LIMITS.problemsPerFile) return;
    reading.problems.push(...problems.slice(0, room).map((problem) => ({ ...problem, resources })));
  };
  for (const document of documentsOf(file, bytes)) {
    if ('problem' in document) {
      report([document.problem], document.text);
      continue;
    }
    const problems: Problem[] = [];
    const resource = resourceOf(document, problems);
    if (resource) addContent(resource, document, problems);
    for (const [name, value] of Object.entries(resource?.kind === 'Assignment' ? resource.spec.env : {})) {
      checkTemplate([name], value, complainer(document, ['spec', 'env'], problems));
    }
    if (resource && problems.length === 0) reading.resources.push(resource);
    else report(problems, document.text);
  }
  return reading;
}

/** A module that is written without a folder has no files, and is otherwise checked like any other. */
function addContent(resource: Resource, source: Source, problems: Problem[]): void {
  const inline = resource.kind === 'Assignment' ? resource.spec.module : undefined;
  const spec = resource.kind === 'Module' ? resource.spec : inline;
  if (typeof spec !== 'object') return;
  const at = inline ? ['spec', 'module'] : ['spec'];
  const base = variantOf({ name: inline ? undefined : resource.name, spec, at, source, files: new Map() }, problems);
  resource.content = { builtIn: false, base, selections: {} };
}
