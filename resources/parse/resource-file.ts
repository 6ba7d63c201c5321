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
    const resources = guessResources(text);
    reading.problems.push(...problems.slice(0, LIMITS.problemsPerFile).map((problem) => ({ ...problem, resources })));
  };
  for (const document of documentsOf(file, bytes)) {
    const last = reading.problems.at(-1);
    if (last && reading.problems.length >= LIMITS.problemsPerFile) {
      const message = `this file has ${LIMITS.problemsPerFile} problems or more, so the rest of it was not read`;
      reading.problems.push({ ...last, message, fix: 'Mend those above first.', resources: [] });
      break;
    }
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
