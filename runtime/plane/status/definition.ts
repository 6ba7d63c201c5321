import { kinds } from '../../../resources/kinds/index.ts';
import type { KindDefinition, Subject as Asked } from '../../../resources/sdk/kind.ts';
import type { Subject } from '../../protocol/api/status.ts';
import type { Records } from './records.ts';

/** A kind's definition, which an instance lacks, and what its functions are given. */
export function definitionOf(
  records: Records,
  { kind, name }: Subject,
): { definition?: KindDefinition; subject: Asked } {
  if (kind === 'Instance') return { subject: { name, records } };
  const resource = records.resource(kind, name);
  return { definition: kinds[kind] as KindDefinition, subject: { name, resource, spec: resource?.spec, records } };
}
