// Disks, cables, clocks, names and certificates.
import { statfsSync } from 'node:fs';
import { execa } from 'execa';
import type { Machine } from '../lab.ts';
import type { Fault } from './trial.ts';
import { disks } from './world.ts';

const DAY = 24 * 60 * 60_000;
const away = (node: string) => new RegExp(`${node} has (not answered|been disconnected)`);
const full = (path: string) => new RegExp(`(?=.*(full|no space|no room))(?=.*${path})`, 'i');

export const surroundingFaults: Fault[] = [
  {
    name: "the apps' data disk is full",
    inject: ({ ace }) => fill(ace, disks.data),
    cause: full(disks.data),
    shows: 'harm',
    always: true,
  },
  {
    name: "Docker's disk is full",
    inject: ({ ace }) => fill(ace, disks.docker),
    cause: full(disks.docker),
    shows: 'trouble',
  },
  { name: "a host's disk is full", inject: ({ ace }) => fill(ace, disks.host), cause: full('ace'), shows: 'trouble' },
  { name: "the control plane's disk is full", inject: ({ hub }) => fill(hub, disks.plane), cause: /no space|full/i },
  { name: "the apps' cable is cut", inject: ({ ace }) => cut(ace), cause: away('ace'), shows: 'harm', always: true },
  { name: "the users' cable is cut", inject: ({ laptop }) => cut(laptop), cause: away('laptop'), shows: 'harm' },
  { name: "the hub's cable is cut", inject: ({ hub }) => cut(hub), cause: away('(ace|laptop)'), shows: 'harm' },
  {
    name: "the apps' machine loses power",
    inject: ({ ace }) => ace.off().then(() => ({ lift: () => ace.on() })),
    cause: away('ace'),
    shows: 'harm',
  },
  {
    name: "a firewall drops the tunnel's packets",
    inject: ({ ace }) => drop(ace, 'udp dport 51820'),
    cause: /tunnel.* ace/,
    shows: 'harm',
  },
  {
    name: "a firewall drops the link's packets",
    inject: ({ ace }) => drop(ace, 'tcp sport 7443'),
    cause: away('ace'),
    shows: 'trouble',
  },
  {
    name: 'a firewall drops all HTTPS on the hub',
    inject: ({ hub }) => drop(hub, 'tcp dport 443'),
    // The mesh sees where the request fails, and not the rule.
    cause: /fails on hub: no answer/,
    shows: 'harm',
  },
  {
    name: "the tunnel's interface is deleted",
    inject: async ({ ace }) => void (await ace.run('ip link delete mesh0')),
    cause: /tunnel|overlay|mesh0/,
  },
  {
    name: 'all firewall rules are flushed',
    inject: async ({ ace }) => void (await ace.run('nft flush ruleset')),
    cause: /filter/,
  },
  {
    name: "the hub's clock is 400 days ahead",
    inject: ({ hub }) => skew(hub, 400),
    cause: /clock/,
    shows: 'trouble',
  },
  { name: "the hub's clock is 40 days behind", inject: ({ hub }) => skew(hub, -40), cause: /clock/, shows: 'warning' },
  {
    name: "the apps' clock is 40 days behind",
    inject: ({ ace }) => skew(ace, -40),
    cause: /clock/,
    shows: 'trouble',
    always: true,
  },
  {
    name: 'a firewall drops DNS queries',
    inject: ({ laptop }) => drop(laptop, 'udp dport 53'),
    cause: /(?=.*laptop)(?=.*(resolver|dnsmasq|quer))/,
    shows: 'harm',
  },
  {
    name: '`resolv.conf` is overwritten',
    inject: ({ laptop }) => laptop.write('/etc/resolv.conf', 'nameserver 198.18.0.1\n'),
    cause: /resolv/,
    always: true,
  },
  {
    name: 'the resolver restarts without its names',
    inject: ({ laptop }) => behindTheHost(laptop, ': >/etc/mesh/resolver/names.conf', 'mesh-resolver'),
    cause: /(?=.*laptop)(?=.*(resolver|dnsmasq|name))/,
  },
  { name: '`/etc/hosts` is emptied', inject: ({ laptop }) => laptop.write('/etc/hosts', '\n'), cause: /hosts/ },
  {
    name: 'the ingress restarts with an expired certificate',
    inject: ({ hub }) =>
      behindTheHost(
        hub,
        `openssl req -x509 -key /var/lib/mesh/keys/tls.key -subj /CN=old -addext 'subjectAltName=DNS:*.hub.internal' \\
          -not_before 20200101000000Z -not_after 20210101000000Z -out /etc/mesh/proxy/internal.crt`,
        'mesh-proxy',
      ),
    cause: /certificate/,
    always: true,
  },
  {
    name: "the apps' proxy restarts with a damaged certificate",
    inject: ({ ace }) => behindTheHost(ace, 'truncate -s 100 /etc/mesh/proxy/relay.crt', 'mesh-proxy'),
    cause: /certificate|mesh-proxy/,
  },
  {
    name: "the mesh's root leaves the users' trust store",
    async inject({ laptop }) {
      await laptop.run('rm /usr/local/share/ca-certificates/meshwright* && update-ca-certificates --fresh');
    },
    cause: /root|trust|authority/,
  },
];

/** Shrinks the disk to what is on it, and keeps taking whatever becomes free. */
async function fill(machine: Machine, folder: string) {
  const path = machine.root + folder;
  const { blocks, bfree, bsize } = statfsSync(path);
  await execa('mount', ['-o', `remount,size=${(blocks - bfree) * bsize + 2 ** 23}`, path]);
  await machine.run(`cat /dev/zero >${folder}/filler`, { reject: false });
  const filler = machine.spawn(`while :; do cat /dev/zero >>${folder}/filler; sleep 0.5; done`);
  const lift = async () => {
    await filler.stop();
    await execa('mount', ['-o', 'remount,size=2g', path]);
    await machine.run(['rm', `${folder}/filler`]);
  };
  return { lift };
}

async function cut(machine: Machine) {
  await machine.cut();
  return { lift: () => machine.mend() };
}

async function drop(machine: Machine, match: string) {
  await machine.run(`nft 'table inet fault { chain in { type filter hook input priority -5; ${match} drop; }; }'`);
  return { lift: () => machine.run('nft delete table inet fault') };
}

async function skew(machine: Machine, days: number) {
  const set = (offset: number) => machine.run(`echo ${offset} >/run/clock && mv /run/clock /run/clock-offset`);
  await set(days * DAY);
  return { lift: () => set(0) };
}

/** The host would put the file right before the service had read it, so it is held for that moment. */
async function behindTheHost(machine: Machine, damage: string, service: string): Promise<void> {
  await machine.run(`set -e; host=$(systemctl show -P MainPID mesh-host); test "$host" -gt 1
    trap 'kill -CONT "$host"' EXIT; kill -STOP "$host"
    ${damage}
    systemctl restart ${service} || true; sleep 1`);
}
