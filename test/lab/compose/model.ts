// A project as Compose itself reads it. The import's own reading is what is on trial, so none of it is used here.
import type { Machine } from '../lab.ts';

export interface ComposeService {
  image?: string;
  build?: { context: string; dockerfile?: string; target?: string; args?: Record<string, string> };
  container_name?: string;
  hostname?: string;
  user?: string;
  entrypoint?: string[] | null;
  command?: string[] | null;
  network_mode?: string;
  links?: string[];
  networks?: Record<string, { aliases?: string[]; ipv4_address?: string } | null>;
  healthcheck?: { test?: string[] };
  depends_on?: Record<string, { condition: string }>;
  ports?: { target: number; published?: string; protocol: string }[];
  /** Its published ports were moved out of another project's way. */
  moved?: boolean;
  volumes?: { type: string; source?: string; target: string }[];
  secrets?: { source: string; target?: string }[];
  configs?: { source: string; target?: string }[];
}

type Definitions = Record<string, { name: string; external?: boolean; file?: string }>;

export interface Model {
  name: string;
  /** On both machines. */
  folder: string;
  services: Record<string, ComposeService>;
  networks?: Definitions;
  volumes?: Definitions;
  secrets?: Definitions;
  configs?: Definitions;
}

/** One service of one project. */
export interface Member {
  /** As in `shop/web`. */
  id: string;
  name: string;
  model: Model;
  service: ComposeService;
  /** It is meant to end. */
  once: boolean;
  /** Where it answers with its id. Each has its own, as some share a network. */
  port: number;
}

/** The paths of a machine that a test must not write to, nor an image fill. */
export const SYSTEM_PATH =
  /^\/(dev|proc|sys|run|var\/run|lib\/modules|etc\/(localtime|timezone|hosts|resolv\.conf))(\/|$)|^\/(etc|bin|usr)?$/;

/** An env file that the project's folder lacks is made, empty. */
export async function modelOf(machine: Machine, folder: string): Promise<Model> {
  for (let tries = 0; ; tries++) {
    const { stdout, stderr, failed } = await compose(machine, folder, ['config', '--format=json'], false);
    if (!failed) return { ...JSON.parse(stdout), folder };
    const missing = /env file (\S+) not found/.exec(stderr)?.[1];
    if (!missing?.startsWith(`${folder}/`) || tries > 10) throw new Error(`Compose refuses it: ${stderr.slice(-300)}`);
    await machine.write(missing, '\n');
  }
}

export function compose(machine: Machine, folder: string, args: string[], reject = true) {
  const script = 'cd "$1" && shift && exec docker compose --progress=quiet "$@"';
  return machine.run(['sh', '-c', script, 'sh', folder, ...args], {
    reject,
    timeout: 240_000,
    env: { DOCKER_BUILDKIT: '0' },
  });
}

export function membersOf(models: Model[]): Member[] {
  const members = models.flatMap((model) =>
    Object.entries(model.services).map(([name, service]) => {
      const awaited = Object.values(model.services).map(({ depends_on }) => depends_on?.[name]?.condition);
      return {
        id: `${model.name}/${name}`,
        name,
        model,
        service,
        once: awaited.includes('service_completed_successfully'),
      };
    }),
  );
  return members.map((member, at) => ({ ...member, port: 21_000 + at }));
}

/** All that any container might call another by. */
export function namesOf(members: Member[]): string[] {
  const names = members.flatMap(({ name, service }) => [
    ...[name, service.container_name, service.hostname],
    ...Object.values(service.networks ?? {}).flatMap((network) => network?.aliases ?? []),
    ...(service.links ?? []).map((link) => link.split(':').at(-1)),
  ]);
  return [...new Set(names.filter((name) => name !== undefined))];
}

export function targetsOf({ volumes = [], secrets = [], configs = [] }: ComposeService): string[] {
  const placed = (folder: string) => (it: { source: string; target?: string }) =>
    it.target?.startsWith('/') ? it.target : `${folder}/${it.target ?? it.source}`;
  return [...volumes.map(({ target }) => target), ...secrets.map(placed('/run/secrets')), ...configs.map(placed(''))];
}
