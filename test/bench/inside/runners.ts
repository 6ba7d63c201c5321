// Each tool's ordinary way to run a set of web containers.
import { rmSync } from 'node:fs';
import { turns } from '../../../appliers/turns.ts';
import { COMMAND, IMAGE, type Web, webAssignment } from '../web.ts';
import { meshRemoved, run, save, store } from './commands.ts';

export interface Runner {
  name: string;
  /** It takes a changed definition. */
  changes?: true;
  /** It brings back a container that was removed. */
  repairs?: true;
  /** Makes the set of this name `webs`. */
  apply(set: string, webs: Web[]): Promise<unknown>;
  /** Resolves when it has nothing left to do. */
  settle?(): Promise<unknown>;
  remove(set: string, webs: Web[]): Promise<unknown>;
}

export const runners: Record<string, () => Promise<Runner[]>> = {
  mesh: async () => [mesh()],
  async docker() {
    await run('docker', 'network', 'create', 'own');
    return [docker('docker run', 'bridge'), docker('docker run --network', 'own')];
  },
  compose: async () => [compose()],
  swarm: async () => [swarm(await run('docker', 'image', 'inspect', '--format={{.Id}}', IMAGE))],
  nomad: async () => [nomad()],
};

function mesh(): Runner {
  return {
    name: 'mesh',
    changes: true,
    repairs: true,
    apply: async (set, webs) => save(`${store}/${set}.yaml`, webs.map((web) => webAssignment(web, 'ace')).join('')),
    settle: () => run('mesh', 'wait', '--all', '--timeout=120s'),
    async remove(set, webs) {
      rmSync(`${store}/${set}.yaml`);
      await meshRemoved(webs.map(({ name }) => name));
    },
  };
}

function docker(name: string, network: string): Runner {
  const four = turns(4);
  const start = ({ name, port, greeting }: Web) => {
    const options = [`--name=${name}`, `--network=${network}`, `--publish=${port}:80`, `--env=GREETING=${greeting}`];
    return run('docker', 'run', '--detach', '--init', '--pull=never', ...options, IMAGE, ...COMMAND);
  };
  return {
    name,
    apply: (_set, webs) => Promise.all(webs.map((web) => four(() => start(web)))),
    remove: (_set, webs) => run('docker', 'rm', '--force', ...webs.map((web) => web.name)),
  };
}

/** One project, so that its network is there before a container is timed. */
function compose(): Runner {
  const sets = new Map<string, Web[]>();
  const apply = (set: string, webs: Web[]) => {
    const all = [...sets.set(set, webs).values()].flat();
    const services = all.map(({ name, port, greeting }) => [
      name,
      { image: IMAGE, init: true, command: COMMAND, environment: { GREETING: greeting }, ports: [`${port}:80`] },
    ]);
    save('/srv/peer/compose.yaml', JSON.stringify({ services: Object.fromEntries(services) }));
    return run('docker', 'compose', '--file=/srv/peer/compose.yaml', 'up', '-d', '--pull=never', '--remove-orphans');
  };
  return { name: 'compose', changes: true, apply, remove: (set) => apply(set, []) };
}

/** By the image's id, since Swarm asks the registry about any name. Ports bypass its routing mesh. */
function swarm(image: string): Runner {
  const [four, made] = [turns(4), new Set<string>()];
  const common = ['--detach', '--no-resolve-image'];
  const apply = ({ name, port, greeting }: Web) => {
    if (made.has(name)) return run('docker', 'service', 'update', ...common, `--env-add=GREETING=${greeting}`, name);
    made.add(name);
    const options = [`--name=${name}`, `--publish=published=${port},target=80,mode=host`, `--env=GREETING=${greeting}`];
    return run('docker', 'service', 'create', ...common, '--init', ...options, image, ...COMMAND);
  };
  return {
    name: 'swarm',
    changes: true,
    repairs: true,
    apply: (_set, webs) => Promise.all(webs.map((web) => four(() => apply(web)))),
    remove: (_set, webs) => run('docker', 'service', 'rm', ...webs.map((web) => web.name)),
  };
}

function nomad(): Runner {
  const group = ({ name, port, greeting }: Web) => ({
    Name: name,
    Networks: [{ ReservedPorts: [{ Label: 'http', Value: port, To: 80 }] }],
    Tasks: [
      {
        Name: 'app',
        Driver: 'docker',
        Env: { GREETING: greeting },
        Config: { image: IMAGE, init: true, command: COMMAND[0], args: COMMAND.slice(1), ports: ['http'] },
        Resources: { MemoryMB: 32 },
      },
    ],
  });
  return {
    name: 'nomad',
    changes: true,
    repairs: true,
    apply(set, webs) {
      save('/srv/peer/job.json', JSON.stringify({ Job: { ID: set, TaskGroups: webs.map(group) } }));
      return run('nomad', 'job', 'run', '-detach', '-json', '/srv/peer/job.json');
    },
    remove: (set) => run('nomad', 'job', 'stop', '-detach', set),
  };
}
