// Each process of ours, of the node's and of the apps', killed and frozen.
import type { Machine } from '../lab.ts';
import type { Fault } from './trial.ts';
import { PLANE, type World } from './world.ts';

type Finder = (world: World) => Promise<{ machine: Machine; pids: string[] }>;

interface Victim {
  name: string;
  find: Finder;
  cause: RegExp;
  /** What shows while it is frozen. */
  shows?: Fault['shows'];
  always?: ('killed' | 'frozen')[];
}

const listed =
  (on: 'hub' | 'ace' | 'laptop', command: string): Finder =>
  async (world) => ({ machine: world[on], pids: (await world[on].run(command)).stdout.trim().split(/\s+/) });

const unit = (on: 'hub' | 'ace' | 'laptop', name: string) => listed(on, `systemctl show -P MainPID ${name}`);

const container = (name: string) =>
  listed('ace', `docker top "$(docker ps -qf name=^mesh_${name})" -o pid | tail -n +2`);

const ofPlane =
  (name: string): Finder =>
  async ({ hub, mesh }) => {
    const processes: { name: string; pid: number }[] = JSON.parse((await mesh.cli('ps', '-o', 'json')).stdout);
    return { machine: hub, pids: [String(processes.find((it) => it.name === name)!.pid)] };
  };

const app = (name: string, role: string, more: Partial<Victim> = {}): Victim => ({
  name,
  find: container(role),
  cause: new RegExp(`mesh_${role}`),
  shows: 'harm',
  ...more,
});

const victims: Victim[] = [
  { name: 'the supervisor', find: unit('hub', PLANE), cause: /control plane|supervisor/i, shows: 'trouble' },
  { name: 'the store', find: ofPlane('store'), cause: /store process/, shows: 'trouble' },
  { name: 'the link', find: ofPlane('link'), cause: /link process/, shows: 'trouble', always: ['killed'] },
  { name: 'a controller', find: ofPlane('routes'), cause: /routes process/, shows: 'trouble', always: ['frozen'] },
  {
    name: "the apps' host",
    find: unit('ace', 'mesh-host'),
    cause: /ace has (not answered|been disconnected)/,
    shows: 'trouble',
    always: ['killed'],
  },
  {
    name: 'the ingress proxy',
    find: unit('hub', 'mesh-proxy'),
    cause: /mesh-proxy on hub/,
    shows: 'harm',
    always: ['frozen'],
  },
  {
    name: "the apps' proxy",
    find: unit('ace', 'mesh-proxy'),
    cause: /mesh-proxy on ace/,
    shows: 'harm',
    always: ['killed'],
  },
  {
    name: "the users' resolver",
    find: unit('laptop', 'mesh-resolver'),
    cause: /mesh-resolver on laptop/,
    shows: 'harm',
    always: ['frozen'],
  },
  {
    name: '`wireguard-go`',
    find: listed('ace', "ss -Hlxp | grep wireguard/mesh0 | grep -oP 'pid=\\K\\d+' | sort -u"),
    cause: /mesh-overlay on ace|tunnel.* ace/,
    shows: 'harm',
  },
  { name: '`dockerd`', find: unit('ace', 'docker'), cause: /docker|runtime/i, always: ['killed'] },
  { name: '`containerd`', find: unit('ace', 'containerd'), cause: /docker|runtime/i },
  { name: 'journald', find: unit('ace', 'systemd-journald'), cause: /journal/ },
  app('Miniflux', 'miniflux_miniflux'),
  app('PostgreSQL', 'miniflux_db', { always: ['killed'] }),
  app('nginx', 'wordpress_web'),
  app('PHP', 'wordpress_wordpress'),
  app('MariaDB', 'wordpress_db'),
  app('Gitea', 'gitea_server', { always: ['frozen'] }),
];

export const processFaults: Fault[] = victims.flatMap(({ name, find, cause, shows, always = [] }): Fault[] => [
  {
    name: `${name} is killed`,
    cause,
    ...(always.includes('killed') && { always: true }),
    inject: async (world) => void (await signal(await find(world), 'KILL')),
  },
  {
    name: `${name} is frozen`,
    cause,
    shows,
    ...(always.includes('frozen') && { always: true }),
    async inject(world) {
      const found = await find(world);
      await signal(found, 'STOP');
      const send = (name: string) => found.machine.run(['kill', `-${name}`, ...found.pids], { reject: false });
      return { lift: () => send('CONT'), isOver: async () => (await send('0')).failed };
    },
  },
]);

/** A process's children may end with it, so only the first has to be there. */
async function signal({ machine, pids }: Awaited<ReturnType<Finder>>, name: string): Promise<void> {
  if (!pids.every((pid) => Number(pid) > 1)) throw new Error(`No such process runs on ${machine.name}: ${pids}`);
  await machine.run(
    `kill -${name} ${pids[0]} && { ${pids.length > 1 ? `kill -${name} ${pids.slice(1).join(' ')};` : ''} true; }`,
  );
}
