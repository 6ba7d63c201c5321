// What the containers of some projects really get, found out in the same way under Compose and under the mesh.
import type { Machine } from '../lab.ts';
import { type Member, namesOf, SYSTEM_PATH, targetsOf } from './model.ts';
import { UNDECLARED } from './stand-ins.ts';

/** By `PROJECT/SERVICE FACT`. */
export type Facts = Map<string, string>;

export interface Side {
  machine: Machine;
  /** Another machine, which answers on `OUTSIDE_PORT`. */
  outside: Machine;
  /** The labels that find a member's container. */
  labelsOf(member: Member): string[];
}

export const OUTSIDE_PORT = 20_999;

const CONFIG = 'Tty OpenStdin Domainname StopSignal'.split(' ');
const HOST_CONFIG =
  `Privileged ReadonlyRootfs Init CapAdd CapDrop Dns DnsSearch DnsOptions PidMode UTSMode UsernsMode Memory
  MemoryReservation NanoCpus CpuShares CpusetCpus PidsLimit OomScoreAdj ShmSize Sysctls Devices DeviceCgroupRules`.split(
    /\s+/,
  );

export async function factsOf(side: Side, members: Member[]): Promise<Facts> {
  const containers = await containersOf(side, members);
  const facts: Facts = new Map();
  const running = members.filter(({ id }) => containers.get(id).State.Running);
  const addressesOf = (id: string): string[] =>
    Object.values<{ IPAddress: string }>(containers.get(id).NetworkSettings.Networks)
      .map((it) => it.IPAddress)
      .filter(Boolean);
  for (const member of members) {
    for (const [fact, value] of inspected(member, containers)) facts.set(`${member.id} ${fact}`, value);
  }
  for (const member of running) {
    const others = running.filter((it) => it !== member && addressesOf(it.id).length > 0);
    const seen = await look(side, containers.get(member.id).Id, [
      'self',
      ...pathsOf(member).map((path) => `write=${path}`),
      ...namesOf(members).map((name) => `resolve=${name}`),
      ...others.map(({ id, port }) => `reach=${id} ${port} ${addressesOf(id).join(' ')}`),
      `reach=outside ${OUTSIDE_PORT} ${side.outside.address}`,
    ]);
    for (const [fact, value] of seen) {
      const owner = fact.startsWith('resolves ') && members.find(({ id }) => addressesOf(id).includes(value));
      // Where several have the name, the runtime picks one.
      const isShared = owner && members.filter((it) => namesOf([it]).includes(fact.slice(9))).length > 1;
      const isOwn = owner && owner.model === member.model;
      facts.set(
        `${member.id} ${fact}`,
        !owner ? value.replace(/^[\d.]{7,}$/, 'an address') : isShared && !isOwn ? 'another project' : owner.id,
      );
    }
    for (const { published } of (member.service.ports ?? []).filter((it) => it.protocol === 'tcp').slice(0, 20)) {
      if (!published) continue;
      const dial = ['timeout', '3', 'busybox', 'nc', side.machine.address, published.split('-')[0]!];
      facts.set(`${member.id} published ${published}`, (await side.outside.run(dial, { reject: false })).stdout);
    }
  }
  return new Map([...facts, ...(await contentsOf(side, members, ''))]);
}

/** Each container has left a file in all that it can write to, so this shows what is shared too. */
export async function contentsOf(side: Side, members: Member[], prefix: string): Promise<Facts> {
  const containers = await containersOf(side, members);
  const facts: Facts = new Map();
  for (const member of members.filter(({ id }) => containers.get(id).State.Running)) {
    const { Id, Config } = containers.get(member.id);
    const wishes = pathsOf(member).map((path) => `list=${path}`);
    for (const [fact, value] of await look(side, Id, wishes)) facts.set(`${member.id} ${prefix}${fact}`, value);
    facts.set(`${member.id} ${prefix}changed`, String(Config.Env.includes('CHANGED=yes')));
  }
  return facts;
}

function pathsOf({ service }: Member): string[] {
  const system = (service.volumes ?? []).filter(({ type, source }) => type === 'bind' && SYSTEM_PATH.test(source!));
  return [UNDECLARED, ...targetsOf(service).filter((path) => !system.some(({ target }) => target === path))];
}

async function containersOf({ machine, labelsOf }: Side, members: Member[]) {
  const all = JSON.parse((await machine.run('docker inspect $(docker ps -aq)')).stdout);
  const found = members.map((member) => {
    const has = ({ Config }) => labelsOf(member).every((it) => Config.Labels[it.split('=')[0]!] === it.split('=')[1]);
    const [newest] = all.filter(has).sort((a, b) => b.Created.localeCompare(a.Created));
    if (!newest) throw new Error(`${machine.name} has no container of ${member.id}.`);
    return [member.id, newest] as const;
  });
  return new Map(found);
}

function* inspected(member: Member, containers: Awaited<ReturnType<typeof containersOf>>): Generator<[string, string]> {
  const { Id, Path, Args, Config, HostConfig, State, Mounts, NetworkSettings } = containers.get(member.id);
  const text = (value: unknown): string => {
    const plain = Array.isArray(value) ? value.map((it) => JSON.stringify(it).replace(/^"CAP_/, '"')).sort() : value;
    return plain && (typeof plain !== 'object' || Object.keys(plain).length > 0) ? JSON.stringify(plain) : '';
  };
  yield ['state', State.Running ? 'running' : `ended with ${State.ExitCode}`];
  for (const { ipv4_address: fixed } of Object.values(member.service.networks ?? {}).flatMap((it) => it ?? []))
    if (fixed)
      yield [`has ${fixed}`, String(JSON.stringify(NetworkSettings.Networks).includes(`"IPAddress":"${fixed}"`))];
  yield ['command', JSON.stringify([Path, ...Args])];
  if (!member.service.network_mode) yield ['hostname', Id.startsWith(Config.Hostname) ? 'its id' : Config.Hostname];
  for (const entry of Config.Env) if (entry.includes('=')) yield [`env ${entry.split('=')[0]}`, entry];
  for (const [name, value] of Object.entries(Config.Labels))
    if (!/^(com\.docker\.compose|mesh)\./.test(name)) yield [`label ${name}`, `${name}=${value}`];
  for (const key of CONFIG) yield [`setting ${key}`, text(Config[key])];
  for (const key of HOST_CONFIG) yield [`setting ${key}`, text(HostConfig[key])];
  for (const { Source, Destination, RW, Propagation } of Mounts)
    if (SYSTEM_PATH.test(Source)) yield [`mount ${Destination}`, `${Source} ${RW ? 'rw' : 'ro'} ${Propagation}`];
  for (const [port, bindings] of Object.entries<{ HostIp: string; HostPort: string }[]>(HostConfig.PortBindings ?? {}))
    yield [`binds ${port}`, text(bindings.map((it) => `${it.HostIp.replace('0.0.0.0', '')}:${it.HostPort}`))];
  for (const [name, { condition }] of Object.entries(member.service.depends_on ?? {})) {
    const other = containers.get(`${member.model.name}/${name}`)?.State;
    // A stand-in is healthy, or ends, two seconds after its start.
    const due = Date.parse(other?.StartedAt) + (condition === 'service_started' ? 0 : 2000);
    if (other) yield [`starts after ${name}`, String(Date.parse(State.StartedAt) >= due)];
  }
}

async function look({ machine }: Side, container: string, wishes: string[]): Promise<[string, string][]> {
  const { stdout } = await machine.run(['docker', 'exec', container, '/.stand-in/sh', '/.stand-in/look', ...wishes]);
  return stdout.split('\n').map((line) => line.split('\t') as [string, string]);
}
