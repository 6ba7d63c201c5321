import { ago, pairs } from '../../../platform/words.ts';
import type { Description } from '../../../protocol/api/description.ts';
import type { Finding, Plane } from '../../../protocol/api/status.ts';
import { placeOf, statusWord } from '../../../protocol/api/wording.ts';
import { yamlLines } from '../text/data.ts';
import { atMost, fields, type Line, section, toned } from '../text/lines.ts';
import { findingLines } from '../text/trouble.ts';
import { blockLines, conditionLines, eventLines } from './common.ts';

export function resourcePage(description: Description, plane: Plane): Line[] {
  const { kind, name, ready, gravity, resource, troubles, warnings, invalid, facts } = description;
  const lastGood =
    resource && resource.deleted === undefined
      ? 'Its last good version, shown below, stays in force.'
      : 'No version of it has been admitted.';
  const tell = (findings: Finding[], warning: boolean): Line[] =>
    findings.flatMap((finding) => findingLines(finding, { detail: 60, chain: true, warning }));
  return [
    [toned('strong', `${kind} ${name}`), ': ', statusWord(ready, gravity)],
    ...section(
      'Control plane',
      plane.faults.map(({ message, fix }) => [toned('warn', `${message}.`), fix ? ` ${fix}` : '']),
    ),
    ...section('Why', [...tell(troubles, false), ...(invalid ? [[lastGood]] : [])]),
    ...section('Warnings', tell(warnings, true)),
    ...section(
      'Facts',
      fields({
        File: resource && (resource.position ? placeOf(resource.position) : 'built in'),
        Generation: resource && String(resource.generation),
        Deleted: ago(resource?.deleted),
        Labels: pairs(resource?.labels),
        ...Object.fromEntries(facts.map(({ label, value }) => [label, value])),
      }),
    ),
    ...section('Spec', atMost(yamlLines(resource?.spec), 60, `: \`mesh get ${kind.toLowerCase()} ${name} -o yaml\``)),
    ...section('Conditions', conditionLines(description.conditions)),
    ...description.blocks.flatMap(blockLines),
    ...section('Events', eventLines(description.events)),
    ...section(
      'Next',
      description.next.map((command) => [command]),
    ),
  ];
}
