import { unansweredSince } from '../../../../resources/presence.ts';
import { copyOn } from '../../../../resources/copies.ts';
import { backends } from '../../../../resources/records/backend.ts';
import { installs } from '../../../../resources/records/install.ts';
import { instances, splitInstanceKey } from '../../../../resources/records/instance.ts';
import { profiles, reports } from '../../../../resources/records/link.ts';
import { releases } from '../../../../resources/records/release.ts';
import { routes } from '../../../../resources/records/route.ts';
import { seats } from '../../../../resources/records/seat.ts';
import { appIdentities } from '../../../../resources/records/identity.ts';
import { instanceState } from '../manifest.ts';
import type { Records } from '../records.ts';
import { endpointRouteKeys, instanceKeysOf } from '../parts.ts';
import { isReadyNow, type Status, statusOf } from '../status.ts';
import { ago, some, span } from '../../../platform/words.ts';
import { containerSections } from './containers.ts';
import type { Text } from '../../../../resources/sdk/kind.ts';
import type { Block } from '../../../protocol/api/description.ts';
import { statusWord } from '../../../protocol/api/wording.ts';
import { readyConditionOf, type Trust } from '../conditions.ts';
import { leftBehindBy } from '../overview.ts';
import { HIDDEN } from '../secrets.ts';
import { atMost, fields, type Page, quoted, section, sentences, table, toned } from './blocks.ts';
import { shapeTable, statesOf, wantedBy } from './shapes.ts';

/** Of an assignment with more, the rest have a row each. */
const MOST_IN_FULL = 3;

export function assignmentPage(records: Records, { name }: Status, plane: Trust): Page {
  const all = instanceKeysOf(records, name).map((key) => statusOf(records, { kind: 'Instance', name: key }));
  const placed = all.filter((instance) => !(instance.chainStatuses[0]?.instance === 'passed'));
  placed.sort((a, b) => Number(isReadyNow(a)) - Number(isReadyNow(b)));
  const nodeOf = (instance: Status): string => splitInstanceKey(instance.name).node;
  const rows = placed.map((instance) => {
    const summary = readyConditionOf(instance, plane);
    return [
      nodeOf(instance),
      statusWord(summary, instance.troubles[0]?.gravity),
      instanceState(instance),
      summary.message,
    ];
  });
  const passed = all.filter((instance) => !placed.includes(instance));
  const full = placed.slice(0, placed.length > MOST_IN_FULL ? 1 : MOST_IN_FULL);
  const [first] = placed;
  const id = records.resource('Assignment', name)?.spec.id ?? name;
  const left = leftBehindBy(records, id).map(({ node, folders, sizeAndAge }) => [
    id,
    `on ${node}`,
    folders,
    sizeAndAge,
  ]);
  return {
    body: [
      ...section('Instances', rows.length > 1 ? atMost(table(rows, ['NODE', 'STATUS', 'STATE', 'MESSAGE']), 25) : []),
      ...section(
        'Passed over',
        atMost(table(passed.map((it) => [nodeOf(it), readyConditionOf(it, plane).message])), 10),
      ),
      ...section('Data left behind', atMost(table(left), 10)),
      ...full.flatMap((instance) => {
        const { facts = {}, body = [] } = instancePage(records, instance);
        return section(`On ${nodeOf(instance)}`, [...fields(facts), ...body]);
      }),
    ],
    next: [
      ...(placed.length > full.length ? [`mesh describe instance ${placed.at(-1)?.name}`] : []),
      ...(first ? (instancePage(records, first).next ?? []) : []),
    ],
  };
}

export function instancePage(records: Records, status: Status): Page {
  const key = status.name;
  const { assignment, node } = splitInstanceKey(key);
  const { admitted } = records.value(instances, key) ?? {};
  const release = records.value(releases, key);
  const install = records.value(installs, key);
  const away = unansweredSince(records.value(profiles, node));
  const parts = status.chains.flat();
  const held = admitted?.seats.filter((seat) => records.value(seats, seat)?.holder?.instance === key) ?? [];
  const runs = records.document(backends, key) ?? admitted?.module.features.daemon;
  const selection = admitted?.selection ? `, selection ${admitted.selection}` : '';
  const bindings = Object.entries(release?.bindings ?? {}).map(
    ([provision, { provider, host, port, database, user, granted }]) => [
      provision,
      `from ${provider}`,
      host ? `${host}:${port}` : '',
      granted ? `database ${database}, user ${user}` : '',
    ],
  );
  const env = Object.entries(release?.env ?? {}).map(([name, value]): Text[] => [
    `${name}=`,
    typeof value === 'string' ? value : toned('dim', HIDDEN),
  ]);
  return {
    facts: {
      Module: admitted && `${admitted.moduleName} at ${admitted.module.digest.slice(0, 12)}${selection}`,
      Id: admitted?.id !== assignment && admitted?.id,
      States: statesOf(parts),
      Node: away !== undefined && toned('warn', `disconnected ${ago(away)}: this is what it last read back`),
      Holds: held.map((seat) => seat.split('.')[0]).join(', '),
      After: some(release?.after ?? []),
      Data: some(copyOn(admitted && records.value(appIdentities, admitted.id), node)?.paths ?? []),
      Migrated: some(install?.migrations ?? [], 8),
      Capabilities: Object.keys(install?.capabilities ?? {}).join(', '),
    },
    body: [
      ...containerSections(records, key),
      ...section('Endpoints', endpointTable(records, key)),
      ...section('Bindings', table(bindings)),
      ...section('Environment', atMost(sentences(env), 30)),
      ...section('Jobs', jobBlocks(records, key)),
      ...section('Shapes', shapeTable(records, wantedBy(parts))),
    ],
    next: [
      ...(runs
        ? [`mesh logs ${assignment}${records.instancesOf(assignment).length > 1 ? ` --node ${node}` : ''}`]
        : []),
      ...(status.troubles.some(({ away }) => away) ? [`mesh describe node ${node}`] : []),
      ...(status.troubles.length === 0 || status.troubles[0]?.gravity === 'blocked'
        ? []
        : [`mesh wait assignment/${assignment}`]),
    ],
  };
}

function endpointTable(records: Records, key: string): Block[] {
  const endpoints = Object.entries(records.value(instances, key)?.admitted?.endpoints ?? {});
  const routed = endpointRouteKeys(records, key).flatMap((route) => records.value(routes, route) ?? []);
  return table(
    endpoints.map(([name, { container = 'daemon', port, protocol, reach, machinePort }]) => {
      const route = routed.find(({ target }) => 'endpoint' in target && target.endpoint === name);
      const ways = [
        ...(machinePort ? [`port ${machinePort} of the machine`] : []),
        ...(route?.names.map((it) => it.name) ?? []),
      ];
      return [name, `${container}:${port}/${protocol}`, `reach ${reach}`, ways.join(', ')];
    }),
  );
}

function jobBlocks(records: Records, key: string): Block[] {
  const shapes = records.value(reports, splitInstanceKey(key).node)?.shapes ?? {};
  return Object.entries(records.value(installs, key)?.jobs ?? {}).flatMap(([name, { action, schedule }]) => {
    const { lastRun, logs = [], output = '' } = shapes[action]?.facts ?? {};
    const when = `${name} (${schedule ?? 'on request'}): `;
    if (!lastRun) return sentences([[when, 'has not run yet']]);
    const { startedAt, finishedAt, exitCode } = lastRun;
    const result = exitCode === 0 ? toned('good', 'succeeded') : toned('bad', `failed with exit code ${exitCode}`);
    const said = (logs.length > 0 ? logs : output.split('\n')).filter(Boolean).slice(exitCode === 0 ? -1 : -10);
    return [
      ...sentences([[when, result, ` ${ago(finishedAt)}, after ${span(finishedAt - startedAt)}`]]),
      ...quoted('log', said),
    ];
  });
}
