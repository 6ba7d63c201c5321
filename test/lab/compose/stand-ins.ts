// Makes projects runnable where nothing can be pulled: one image under every name that they use, and the files they lack.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Machine } from '../lab.ts';
import { type Member, type Model, SYSTEM_PATH } from './model.ts';

/** The image has a VOLUME here that no file declares. */
export const UNDECLARED = '/undeclared';
export const OVERRIDE = 'stand-in.yaml';
const FILE_NAME = /[^./]\.(?!d$)[a-z]\w*$|file$|\/\.env$/i;

const script = (name: string): string => readFileSync(join(import.meta.dirname, name), 'utf8');

/** As real images do, it has files of its own under each mounted folder, which belong to a user other than root. */
export async function loadStandIn(machine: Machine, members: Member[]): Promise<void> {
  const services = members.map(({ service }) => service);
  const named = services.flatMap(({ entrypoint, command, healthcheck }) => [
    entrypoint?.[0] ?? (entrypoint ? command?.[0] : undefined),
    healthcheck?.test?.[0] === 'CMD' ? healthcheck.test[1] : undefined,
  ]);
  const programs = ['sh', 'bash', '/usr/bin/env', ...named].flatMap((it) =>
    it ? [posix.resolve(it.includes('/') ? '/' : '/bin', it)] : [],
  );
  const mounted = services.flatMap(({ volumes = [] }) => volumes);
  const isFile = async (source = ''): Promise<boolean> =>
    !(await machine.run(['test', '-f', source], { reject: false })).failed;
  const files = new Set<string>();
  for (const { type, source, target } of mounted) if (type === 'bind' && (await isFile(source))) files.add(target);
  const folders = mounted
    .map(({ target }) => target)
    .filter((it) => !files.has(it) && !SYSTEM_PATH.test(it) && !it.endsWith('.sock'));
  const users = services.flatMap(({ user }) => user?.split(':') ?? []).filter((it) => !/^(\d*|root)$/.test(it));
  const tags = services.flatMap(({ image, build }) => (image && !build ? [image] : []));
  const tree = '/srv/stand-in';
  await machine.run(['rm', '-rf', tree]);
  await machine.write(`${tree}/.stand-in/main`, script('stand-in.sh'));
  await machine.write(`${tree}/.stand-in/look`, script('look.sh'));
  const recipe = `cd ${tree} && mkdir -p etc && mkdir -m 1777 tmp && cp /usr/bin/busybox .stand-in/
    for name in $(busybox --list); do [ -e ".stand-in/$name" ] || ln -s busybox ".stand-in/$name"; done
    echo root:x:0:0::/:/bin/sh >etc/passwd; echo root:x:0: >etc/group
    for user in $USERS; do echo "$user:x:1000:1000::/:/bin/sh" >>etc/passwd; echo "$user:x:1000:" >>etc/group; done
    for path in $FOLDERS; do mkdir -p ".$path"; echo shipped >".$path/from-image"; chown -R 1000:1000 ".$path"; done
    for path in $PROGRAMS; do mkdir -p ".$(dirname "$path")"; cp .stand-in/main ".$path"; done
    tar -c . | docker import -c 'ENTRYPOINT ["/.stand-in/main"]' -c 'VOLUME ${UNDECLARED}' - stand-in
    for tag in $TAGS; do docker tag stand-in "$tag"; done`;
  const lists = { USERS: users, FOLDERS: [UNDECLARED, ...folders], PROGRAMS: programs, TAGS: tags };
  const env = Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, [...new Set(list)].join(' ')]));
  await machine.run(['sh', '-efc', recipe], { env });
}

/** Build contexts, and the files of secrets, configs and binds, as far as they lie in the project. */
export async function supplyFiles(machine: Machine, model: Model): Promise<void> {
  const inside = (path?: string): path is string => `${path}/`.startsWith(`${model.folder}/`);
  const services = Object.values(model.services);
  const recipes = new Map<string, string>();
  for (const { build } of services) {
    if (!build || !inside(build.context)) continue;
    const path = posix.resolve(build.context, build.dockerfile ?? 'Dockerfile');
    const args = Object.keys(build.args ?? {}).map((name) => `ARG ${name}\nENV BUILT_${name}=$${name}\n`);
    recipes.set(
      path,
      `${recipes.get(path) ?? ''}FROM stand-in${build.target ? ` AS ${build.target}` : ''}\n${args.join('')}`,
    );
  }
  for (const [path, text] of recipes) await machine.write(path, text);
  const wanted = [
    ...Object.values({ ...model.secrets, ...model.configs }).map(({ file }) => file),
    ...services.flatMap(({ volumes = [] }) => volumes.filter((it) => FILE_NAME.test(it.target)).map((it) => it.source)),
  ];
  for (const path of wanted.filter(inside))
    if ((await machine.run(['test', '-e', path], { reject: false })).failed) await machine.write(path, 'supplied\n');
}

/** A further Compose file, which tells each stand-in who it is. */
export function overrideFor(members: Member[], more: Record<string, string> = {}): string {
  const services = members.map(({ id, name, service, once, port }) => {
    const published = (service.ports ?? []).filter((it) => it.protocol === 'tcp').slice(0, 20);
    const ports = [...new Set([port, ...published.map(({ target }) => target)])].join(' ');
    const environment = { STAND_IN: id, STAND_IN_PORTS: ports, STAND_IN_ONCE: once ? '1' : '', ...more };
    const moved = service.moved ? `    ports: !override ${JSON.stringify(service.ports)}\n` : '';
    return `  ${JSON.stringify(name)}:\n    environment: ${JSON.stringify(environment)}\n${moved}`;
  });
  return `services:\n${services.join('')}`;
}
