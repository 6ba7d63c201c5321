// Runs the same projects under Docker Compose on one machine and through `mesh import compose` on another.
import { join } from 'node:path';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import type { Lab, Machine } from '../lab.ts';
import { folders, type Mesh, startMesh } from '../mesh.ts';
import { contentsOf, type Facts, factsOf, OUTSIDE_PORT, type Side } from './facts.ts';
import { compose, type Member, membersOf, type Model, modelOf } from './model.ts';
import { loadStandIn, OVERRIDE, overrideFor, supplyFiles } from './stand-ins.ts';

export interface Difference {
  /** `PROJECT/SERVICE FACT`. */
  fact: string;
  compose: string;
  mesh: string;
  /** The line of the import's output that tells of it. */
  note?: string;
}

export interface Comparison {
  /** What was found under Compose. */
  facts: Facts;
  differences: Difference[];
  /** The projects that did not come up on one side, with the cause. */
  failures: Map<Model, string>;
}

/** A fact that may differ, and what the import must then have said of that service. */
const NOTED: [fact: RegExp, note: RegExp][] = [
  [
    /^(after a change, )?(writes|owner|content) /,
    /mounted read-only|no longer a part of|is not mounted|shows without a volume/,
  ],
  [/^(after a change, )?(writes|owner|content) /, /is not there$|path on the node is not known/],
  [/^(after a change, )?(writes|owner) /, /belongs to the container's user/],
  [/^label traefik\.docker\.network$/, /the runtime calls that network/],
  [/^binds /, /no port is picked at random|always published on/],
  [/^resolves /, /hold on all of its networks|a network of its own, with no way out|its own name resolves too/],
];

export const COMPOSE_MACHINE = { runtime: 'docker' as const, packages: ['docker-compose'] };

export async function openOracle(lab: Lab): Promise<Oracle> {
  const [reference, node] = await Promise.all([lab.boot('ref', COMPOSE_MACHINE), lab.boot('ace', COMPOSE_MACHINE)]);
  const mesh = await startMesh(lab, {
    on: node,
    store: { 'ace.yaml': 'apiVersion: mesh/v1\nkind: Node\nmetadata: {name: ace}\n' },
  });
  await mesh.join(node);
  for (const machine of [reference, node]) machine.spawn(`exec busybox nc -ll -p ${OUTSIDE_PORT} -e echo outside`);
  return new Oracle(reference, node, mesh);
}

export class Oracle {
  constructor(
    readonly reference: Machine,
    readonly node: Machine,
    readonly mesh: Mesh,
  ) {}

  /** Reads a folder of the reference machine, supplies what it lacks, and gives the node a copy. */
  async read(folder: string): Promise<Model> {
    const model = await modelOf(this.reference, folder);
    await supplyFiles(this.reference, model);
    await this.node.run(['mkdir', '-p', folder]);
    await execa('cp', ['-aT', join(this.reference.root, folder), join(this.node.root, folder)]);
    return model;
  }

  /** The projects run side by side, so what they see of each other is compared too. Then a variable changes. */
  async compare(all: Model[]): Promise<Comparison> {
    const { reference, node } = this;
    const failures = new Map<Model, string>();
    let [models, members] = [all, membersOf(all)];
    const each = async (work: (model: Model) => Promise<unknown>): Promise<void> => {
      for (const model of models.filter((it) => !failures.has(it)))
        await work(model).catch((error: Error) => failures.set(model, error.message));
    };
    const round = async (ours: (model: Model) => Promise<void>, more?: Record<string, string>): Promise<void> => {
      await both([each((model) => this.up(model, members, more)), each(ours)]);
      await each((model) => this.mesh.ready(`assignment/${nameOf(model)}`));
      models = models.filter((it) => !failures.has(it));
      members = members.filter((it) => !failures.has(it.model));
    };
    const sides: Side[] = [
      { machine: reference, outside: node, labelsOf: composeLabels },
      {
        machine: node,
        outside: reference,
        labelsOf: ({ model, name }) => [`mesh.id=${nameOf(model)}`, `mesh.container=${name}`],
      },
    ];
    await both(sides.map(({ machine }) => loadStandIn(machine, members)));
    const said = new Map<Model, string>();
    await round(async (model) => void said.set(model, await this.import(model, members)));
    const before = await both(sides.map((side) => factsOf(side, members)));
    await round((model) => this.change(model), { CHANGED: 'yes' });
    const after = await both(sides.map((side) => contentsOf(side, members, 'after a change, ')));
    const [facts, ours] = before.map((it, at) => new Map([...it, ...after[at]!])) as [Facts, Facts];
    const differences = [...new Set([...facts.keys(), ...ours.keys()])].flatMap((fact) => {
      const [compose = '', mesh = ''] = [facts.get(fact), ours.get(fact)];
      const member = members.find(({ id }) => fact.startsWith(`${id} `));
      if (!member || compose === mesh) return [];
      // Where only one side could leave its file, that is a difference of its own.
      const writes = fact.replace(/ (after a change, )?content /, ' writes ');
      const isOnlyItsFile = withoutFileOf(member, compose) === withoutFileOf(member, mesh);
      if (writes !== fact && facts.get(writes) !== ours.get(writes) && isOnlyItsFile) return [];
      const text = said.get(member.model)!;
      const note = generalNoteOn(fact, compose, member)?.exec(text)?.[0] ?? noteOn(fact, member, text);
      return [{ fact, compose, mesh, note }];
    });
    return { facts, differences, failures };
  }

  /** Frees their ports and names for the next projects. */
  async clear(models: Model[]): Promise<void> {
    const imported = models.map((model) => `assignments/${nameOf(model)}.yaml`);
    for (const file of imported) {
      const text = await this.node.read(join(folders.MESH_STORE, file)).catch(() => undefined);
      if (text && !parse(text).spec.suspend) await this.mesh.save({ [file]: `${text}  suspend: true\n` });
    }
    await this.reference.run(
      'docker ps -aq | xargs -r docker rm -fv; docker network prune -f; docker volume prune -af',
    );
    const gone = 'while [ -n "$(docker ps -q --filter label=mesh.id)" ]; do sleep 1; done';
    await this.node.run(gone, { timeout: 120_000, reject: false });
  }

  private async up(model: Model, members: Member[], more?: Record<string, string>): Promise<void> {
    for (const { name, external } of Object.values(model.networks ?? {}))
      if (external) await this.reference.run(['docker', 'network', 'create', name], { reject: false });
    const files = (await this.filesOf(this.reference, model, members, more)).flatMap((it) => ['-f', it]);
    await compose(this.reference, model.folder, [...files, 'up', '-d', '--pull=never', '-t1']);
  }

  /** Gives what it said. */
  private async import(model: Model, members: Member[]): Promise<string> {
    const files = await this.filesOf(this.node, model, members);
    const { stdout, stderr } = await this.mesh.cli(
      'import',
      'compose',
      ...files,
      '--node=ace',
      '--name',
      nameOf(model),
    );
    const needed = /^Needed before it can run:(\n.+)+/m.exec(stdout)?.[0];
    if (needed) throw new Error(needed);
    return `${stdout}\n${stderr}`;
  }

  private async change(model: Model): Promise<void> {
    const file = `modules/${nameOf(model)}/module.yaml`;
    const module = parse(await this.node.read(join(folders.MESH_STORE, file)), { version: '1.1' });
    module.spec.env = { ...module.spec.env, CHANGED: 'yes' };
    for (const { env } of Object.values<{ env?: string[] | object }>(module.spec.containers)) {
      if (Array.isArray(env)) env.push('CHANGED');
      else if (env) Object.assign(env, { CHANGED: 'yes' });
    }
    await this.mesh.save({ [file]: stringify(module, { version: '1.1' }) });
  }

  private async filesOf(machine: Machine, model: Model, members: Member[], more?: Record<string, string>) {
    const own = members.filter((it) => it.model === model);
    await machine.write(join(model.folder, OVERRIDE), overrideFor(own, more));
    const list = 'cd "$1"; ls compose.y*ml docker-compose.y*ml | head -1; ls *compose.override.y*ml | head -1';
    const { stdout } = await machine.run(['sh', '-c', list, 'sh', model.folder]);
    return [...stdout.split('\n'), OVERRIDE].map((file) => join(model.folder, file));
  }
}

function composeLabels({ model, name }: Member): string[] {
  return [`com.docker.compose.project=${model.name}`, `com.docker.compose.service=${name}`];
}

/** Never that of a built-in module. */
function nameOf({ folder }: Model): string {
  return `${folder.split('/').at(-1)}-imported`;
}

function withoutFileOf({ name }: Member, content: string): string {
  return (content.match(/\S+ \S+/g) ?? []).filter((file) => !file.endsWith(`/by-${name}`)).join(' ');
}

/** Of what the import says after every file. */
function generalNoteOn(fact: string, compose: string, { id, name, model, service }: Member): RegExp | undefined {
  const isAlone = Object.keys(model.services).length === 1;
  if (isAlone && fact.includes(' resolves ') && compose === id) return /A lone container.*/;
  // The import says this of the service that has `volumes_from`, and it holds for both.
  const sharing = Object.entries(model.services).flatMap(([other, { volumes_from: from = [] }]) =>
    from.map((it) => [other, it.split(':')[0]]),
  );
  const [, source] = sharing.find((pair) => pair.includes(name)) ?? [];
  if (source && fact.endsWith(' content /undeclared'))
    return new RegExp(`a volume that only the image of ${source} .*`);
  return service.user && / owner \//.test(fact) ? /A container with a `user`.*/ : undefined;
}

function noteOn(fact: string, { id, name }: Member, said: string): string | undefined {
  const what = fact.slice(id.length + 1);
  const lines = said.split('\n').filter((line) => line.includes(` ${name}.`) || what.startsWith('resolves '));
  // A note on one mount does not excuse another.
  const path = / (\/.*)$/.exec(what)?.[1]?.replace(/\/$/, '');
  const isAbout = (line: string): boolean => !path || !/copied to|belongs to/.test(line) || line.includes(path);
  return lines
    .find((line) => isAbout(line) && NOTED.some(([kind, note]) => kind.test(what) && note.test(line)))
    ?.trim();
}

/** Lets both end before it fails, so that nothing goes on behind the next step's back. */
async function both<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
