import { allowCommand } from '../../../../resources/firewalls.ts';
import { certificates } from '../../../../resources/records/authority.ts';
import { splitInstanceKey } from '../../../../resources/records/instance.ts';
import { profiles, reports } from '../../../../resources/records/link.ts';
import { peerings, resolutions } from '../../../../resources/records/network.ts';
import { nodes, settings } from '../../../../resources/records/node.ts';
import { proxies } from '../../../../resources/records/proxy.ts';
import { nodeName } from '../../../../resources/names.ts';
import { instanceState } from '../manifest.ts';
import type { Records } from '../records.ts';
import { findingsOf } from '../findings.ts';
import { type Status, statusOf } from '../status.ts';
import { ago, count, expiry, some, timestamp } from '../../../platform/words.ts';
import type { Block } from '../../../protocol/api/description.ts';
import { statusWord } from '../../../protocol/api/wording.ts';
import { readyConditionOf, type Trust } from '../conditions.ts';
import { atMost, type Page, quoted, section, sentences, table, toned } from './blocks.ts';
import { isReadBack, shapeTable, statesOf, wantedBy, wantedOn } from './shapes.ts';

export function nodePage(records: Records, status: Status, plane: Trust): Page {
  const { name } = status;
  const presence = records.value(profiles, name);
  const all = records.instancesOn(name).map((key) => statusOf(records, { kind: 'Instance', name: key }));
  const assignmentOf = (instance: Status): string => splitInstanceKey(instance.name).assignment;
  const rows = all.map((instance) => {
    const summary = readyConditionOf(instance, plane);
    const passed = instance.chainStatuses[0]?.instance === 'passed';
    return [
      assignmentOf(instance),
      statusWord(summary, instance.troubles[0]?.gravity),
      instanceState(instance),
      passed || summary.status !== 'True' ? summary.message : '',
    ];
  });
  const troubles = all.flatMap((instance) =>
    instance.troubles.map((trouble) => ({ ref: `assignment/${assignmentOf(instance)}`, trouble })),
  );
  const told = status.troubles.map(({ cause }) => cause.message);
  const faults = findingsOf(
    troubles.filter(({ trouble }) => trouble.gravity !== 'progress' && !told.includes(trouble.cause.message)),
  );
  const wanted = wantedOn(records, name);
  const outstanding = wanted.filter((shape) => !isReadBack(records, shape));
  const ofInstances = new Set(
    wantedBy(all.flatMap(({ chains }) => chains.flat()).filter(({ key }) => key !== name)).map(({ id }) => id),
  );
  const own = wanted.filter((shape) => !ofInstances.has(shape.id) && isReadBack(records, shape));
  const unclaimed = Object.entries(records.value(reports, name)?.shapes ?? {}).flatMap(([id, { state }]) =>
    state === 'unclaimed' ? [[id]] : [],
  );
  return {
    facts: {
      States: statesOf(status.chains.flat()),
      ...machineFacts(records, name),
      ...networkFacts(records, name),
      Shapes: wanted.length > 0 && `${wanted.length - outstanding.length} of ${wanted.length} read back`,
    },
    body: [
      ...section('Instances', rows.length > 0 ? table(rows, ['ASSIGNMENT', 'STATUS', 'STATE', 'MESSAGE']) : []),
      ...section('Trouble in its instances', faults.length > 0 ? [{ type: 'findings', findings: faults }] : []),
      ...section('Held conflicts', heldBlocks(records, name)),
      ...section(presence?.connected ? 'Not read back' : 'Waiting for it', shapeTable(records, outstanding)),
      ...section("The mesh's own shapes", shapeTable(records, own)),
      ...section('Made by the mesh, no longer declared, and left alone', atMost(sentences(unclaimed), 20)),
    ],
    next: presence
      ? [`mesh render ${name}`, ...(presence.connected ? [`mesh doctor ${name}`] : [])]
      : [`mesh token create ${name}`],
  };
}

function machineFacts(records: Records, name: string): Page['facts'] {
  const presence = records.value(profiles, name);
  if (!presence) return {};
  const { connected, silentSince, from, profile } = presence;
  const since = silentSince ?? presence.since;
  const { os, arch, memory, serviceManager, runtime, root, hostVersion, shapes, busy } = profile;
  const link = `${silentSince ? 'silent' : connected ? 'connected' : 'disconnected'} since ${timestamp(since)} (${ago(since)}), from ${from}`;
  const system = [[os.id, os.version].join(' ').trim(), arch, `${(memory / 2 ** 30).toFixed(1)} GiB`, serviceManager];
  return {
    Link: connected && !silentSince ? link : toned('bad', link),
    Machine: system.filter(Boolean).join(', '),
    Note: os.notes?.join(' '),
    Runtime: runtime ? `${runtime.name} ${runtime.version}` : 'none',
    Host: `${hostVersion}${root === undefined ? '' : `, partial, below ${root}`}; applies ${shapes.join(', ')}`,
    Adopted: records.value(nodes, name)?.adopted && (busy.length > 0 ? `yes: ${busy.join('; ')}` : 'yes'),
  };
}

function networkFacts(records: Records, name: string): Page['facts'] {
  const node = records.value(nodes, name);
  const suffix = records.value(settings, 'mesh')?.suffix;
  const { overlay, open } = records.value(peerings, name) ?? {};
  const proxy = records.value(proxies, name);
  const certificate = records.value(certificates, name)?.internal;
  const { firewall, runtime } = records.value(profiles, name)?.profile ?? {};
  const traffic = {
    // Both runtimes register their bridges with firewalld.
    containers: firewall === 'ufw' ? runtime?.name : undefined,
    tunnel: overlay && records.value(settings, 'mesh')?.overlayPort,
    ports: [
      ...(open ?? []).flatMap((line) => (line.endsWith(' from public') ? line.split(' ')[0]! : [])),
      ...(proxy?.ports ?? []).flatMap(({ port, from }) => (from === 'public' ? `${port}/tcp` : [])),
    ],
  };
  const through = overlay?.through ? `, through ${overlay.through} where there is no direct path` : '';
  const ports = proxy?.ports.map(({ port, from }) => `${port} from ${from}`).join(', ');
  return {
    Name: node && suffix && nodeName(name, suffix),
    Address: node && `${node.address}${overlay ? ' on the overlay' : ', kept for the overlay'}${through}`,
    Endpoint: node && (node.spec.endpoint ?? 'none: behind NAT'),
    Filter: open && `open: ${some(open, 12) || 'nothing'}`,
    Firewall: firewall && `${firewall} filters too. To admit the same: ${allowCommand(firewall, traffic)}`,
    Resolver: records.value(resolutions, name)?.address,
    Proxy: proxy && `${count(Object.keys(proxy.routes).length, 'route')}${ports ? `; ports ${ports}` : ''}`,
    Certificate: certificate && expiry(certificate.expires),
  };
}

/** From what the machine has to what is declared. */
function heldBlocks(records: Records, node: string): Block[] {
  return wantedOn(records, node).flatMap(({ id, digest }) => {
    const report = records.value(reports, node)?.shapes[id];
    if (report?.digest !== digest || report.state !== 'held') return [];
    const diff =
      report.facts?.diff
        ?.trimEnd()
        .split('\n')
        .filter((line) => !/^(=====|Index: )/.test(line)) ?? [];
    return [
      ...sentences([[toned('strong', id), `: ${report.message ?? 'held'}`]]),
      ...atMost(quoted('diff', diff), 80),
    ];
  });
}
