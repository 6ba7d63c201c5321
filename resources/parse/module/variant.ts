import { compare, digestOf } from '../../digest.ts';
import type { ModuleSpec, Variant } from '../../kinds/index.ts';
import type { Source } from '../documents.ts';
import { type Complain, fieldName, type Path, type Problem } from '../problem.ts';
import type { Content } from './content.ts';
import { featuresOf } from './features.ts';
import { checkReferences } from './references.ts';

export interface Draft {
  /** An inline module has none. */
  name: string | undefined;
  spec: ModuleSpec;
  /** Where the spec is in its document. */
  at: Path;
  source: Pick<Source, 'placeOf'>;
  files: Map<string, Content>;
}

/** Judges a spec together with its files. The digest covers what is run, so a comment or a README leaves it alone. */
export function variantOf({ name, spec, at, source, files: contents }: Draft, problems: Problem[]): Variant {
  const features = featuresOf(spec, contents, problems);
  checkReferences(name, spec, features, complainer(source, at, problems));
  const files = Object.fromEntries(
    [...contents]
      .sort(([a], [b]) => compare(a, b))
      .map(([path, { blob, size, executable }]) => [path, { blob, size, executable }]),
  );
  return { digest: digestOf({ spec, files }), spec, files, features };
}

export function complainer(source: Pick<Source, 'placeOf'>, at: Path, problems: Problem[]): Complain {
  return (path, cause, fix) => {
    const full = [...at, ...path];
    problems.push({
      ...source.placeOf(full),
      message: `${fieldName(full)}${cause.startsWith('"') ? ':' : ''} ${cause}`,
      fix,
    });
  };
}
