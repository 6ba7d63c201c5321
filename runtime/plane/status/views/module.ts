import { featuresOf } from '../columns.ts';
import type { Records } from '../records.ts';
import type { Status } from '../status.ts';
import { some } from '../../../platform/words.ts';
import { fields, type Page, section, sentences } from './blocks.ts';

export function modulePage(_records: Records, { resource, name }: Status): Page {
  if (!resource?.content) return {};
  const { base, selections } = resource.content;
  const { description, claims, seats, requires, provides, dependsOn, endpoints, env } = base.spec;
  const features = Object.entries(featuresOf(base)).map(([feature, names]) => [feature, some(names, 12)]);
  return {
    facts: {
      About: description,
      Version: base.digest,
      Selections: Object.keys(selections).join(', '),
      Variables: some(Object.keys(env), 20),
      Endpoints: Object.keys(endpoints).join(', '),
      'Can hold': claims.join(', '),
      Declares: seats.map((seat) => `${seat.name} (${seat.scope} seat)`).join(', '),
      Requires: Object.keys(requires).join(', '),
      Provides: Object.keys(provides).join(', '),
      'Depends on': dependsOn.join(', '),
    },
    body: section(
      'Features found',
      features.length > 0 ? fields(Object.fromEntries(features)) : sentences([['None: it is a flag module.']]),
    ),
    next: [`mesh get assignments    # those with the module ${name} use it`],
  };
}
