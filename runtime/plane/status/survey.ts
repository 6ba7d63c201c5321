import { notReady } from '../../../resources/sdk/conditions.ts';
import { KINDS } from '../../../resources/kinds/index.ts';
import { authorities } from '../../../resources/records/authority.ts';
import { grants, images, migrationLogs } from '../../../resources/records/install.ts';
import { instances, removalWindows } from '../../../resources/records/instance.ts';
import { zones } from '../../../resources/records/network.ts';
import { names } from '../../../resources/records/node.ts';
import type { RecordType } from '../../../resources/sdk/record.ts';
import { storeStatus } from '../../../resources/records/resource.ts';
import { appIdentities } from '../../../resources/records/identity.ts';
import type { Records } from './records.ts';
import { troubleFrom, troubleOfProblem } from './cause.ts';
import { isSuspended } from './evidence.ts';
import { troublesOf } from './chain.ts';
import { keysWith } from './skim.ts';
import { type Summary, summaryOf } from './summary.ts';
import { typeNamed } from '../../../resources/records/index.ts';
import type { Subject, Trouble } from '../../protocol/api/status.ts';
import { namesOf } from './subjects.ts';

/** The whole mesh. */
export interface Survey {
  statuses: Summary[];
  /** What belongs to no resource. */
  loose: Trouble[];
}

const meshWide: RecordType[] = [authorities, removalWindows, names, zones];
/** These may still have work to do, such as a revocation or a purge, when no instance is left to speak for them. */
const outliving: RecordType[] = [appIdentities, migrationLogs, grants, images];

/** An endpoint's route is part of its assignment, as an instance is. */
export function surveyedSubjects(records: Records): Subject[] {
  return KINDS.flatMap((kind) =>
    namesOf(records, kind).flatMap((name) => (name.includes('.') && kind === 'Route' ? [] : [{ kind, name }])),
  );
}

export function survey(records: Records): Survey {
  const parts = [{ type: storeStatus, key: 'store' }, ...meshWide.map((type) => ({ type, key: 'mesh' }))];
  const loose = [
    ...pauseOf(records),
    ...(records.store?.problems ?? []).filter(({ kind, name }) => !kind || !name).map(troubleOfProblem),
    ...parts.flatMap(({ type, key }) => records.derive(recordTroubles, `${type.name}/${key}`)),
    ...outliving
      .flatMap((type) =>
        keysWith(records, type, 'unready').flatMap((key) => records.derive(recordTroubles, `${type.name}/${key}`)),
      )
      // One that only waits for another record is told by the instance that needs it, if there is one.
      .filter(({ chain: [first] }) => !first?.condition.waitsFor),
  ];
  const statuses = surveyedSubjects(records).map((subject) => summaryOf(records, subject));
  return { statuses: statuses.filter(({ exists }) => exists), loose };
}

function recordTroubles(records: Records, record: string): Trouble[] {
  const [name = '', key = ''] = record.split(/\/(.*)/s);
  const type = typeNamed(name);
  const document = records.document(type, key);
  if (!document || (name === grants.name && awaitsResumption(records, key))) return [];
  return troublesOf(records, [{ type, key, document }]);
}

/** Access is granted and revoked by the provider itself, which does so once it runs again. */
function awaitsResumption(records: Records, grant: string): boolean {
  const { providerId, node = '' } = records.value(grants, grant) ?? {};
  const isProvider = (key: string): boolean => records.value(instances, key)?.admitted?.id === providerId;
  return records.instancesOn(node).some((key) => isSuspended(records, key) && isProvider(key));
}

export function pauseOf(records: Records): Trouble[] {
  const paused = records.store?.paused;
  return paused ? [troubleFrom('store', notReady('Paused', paused.message, { fix: paused.fix }), 'fault')] : [];
}
