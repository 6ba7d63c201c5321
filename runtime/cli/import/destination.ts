import { existsSync, mkdtempSync, rmdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { DNS_LABEL } from '../../../resources/schema/words.ts';
import { isManifest } from '../../../resources/parse/paths.ts';
import {
  boundState,
  findMesh,
  type LoadedStore,
  loadStoreTools,
  publicIdentity,
  type StoreTools,
} from '../../plane/main.ts';
import type { Where } from '../command.ts';

/** The folder that an import writes to, and what the store around it has already. */
export class Destination {
  readonly folder: string;
  readonly store: string;
  /** The public key that its Secrets are encrypted to, if it has one. */
  readonly key: string | undefined;
  private readonly loaded: LoadedStore;

  static async open(where: Where & { out?: string }, node: string): Promise<Destination> {
    return new Destination(where, node, await loadStoreTools());
  }

  private constructor(
    { out, store, state }: Where & { out?: string },
    readonly node: string,
    { loadStore }: StoreTools,
  ) {
    if (!DNS_LABEL.test(node))
      throw new Failure(`"${node}" cannot name a node.`, 'Use lower-case letters, digits and hyphens.');
    this.folder = resolve(out ?? (store || '.'));
    if (statSync(this.folder, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new Failure(`${this.folder} is not a folder.`, 'Give --out a store, or a folder that does not exist yet.');
    this.store = storeAround(this.folder, store && resolve(store)) ?? this.folder;
    this.loaded = existsSync(this.store) ? loadStore(this.store) : emptyStore(loadStore);
    this.key =
      keyOf(this.store) ?? (state ? publicIdentity(resolve(state))?.recipient : store && keyOf(resolve(store)));
    if (this.loaded.resources.some(({ kind, file }) => kind === 'Module' && isManifest(file)))
      throw new Failure(`${this.store} is a module, not a store.`, 'Give --out the store around it.');
  }

  /** One that has a mistake counts too. */
  has(kind: string, name: string): boolean {
    return [...this.loaded.resources, ...this.loaded.problems].some((it) => it.kind === kind && it.name === name);
  }

  /** The name to import under. It is never that of a built-in module, which it would replace. */
  nameFor(asked: string | undefined, natural: string): string {
    const builtIn = this.loaded.resources.flatMap(({ name, content }) => (content?.builtIn ? [name] : []));
    if (asked !== undefined && !DNS_LABEL.test(asked))
      throw new Failure(`"${asked}" cannot name a module.`, 'Use lower-case letters, digits and hyphens.');
    if (asked !== undefined && builtIn.includes(asked))
      throw new Failure(`A module named ${asked} would replace the built-in one.`, 'Choose another --name.', 1);
    const name = asked ?? (builtIn.includes(natural) ? `${natural}-app` : natural);
    const kind = ['Module', 'Assignment'].find((it) => this.has(it, name));
    const path = [`modules/${name}`, `assignments/${name}.yaml`].find((it) => existsSync(join(this.folder, it)));
    const sharer = this.loaded.resources.find((it) => it.kind === 'Assignment' && it.spec.id === name);
    const found = kind ? `the ${kind} ${name}` : (path ?? (sharer && `an assignment with the id ${name}`));
    if (!found) return name;
    throw new Failure(
      `${this.store} already has ${found}. Nothing was written.`,
      'Delete its module and assignment to import it again, or choose another --name.',
      1,
    );
  }

  /** The assignments that are in this team, and those that join it. */
  onNetworkOf(team: string): { members: string[]; guests: string[] } {
    const all = this.loaded.resources.flatMap((it) => (it.kind === 'Assignment' ? [it] : []));
    return {
      members: all.filter(({ spec }) => spec.team === team).map(({ name }) => name),
      guests: all.filter(({ spec }) => spec.joins?.includes(team)).map(({ name }) => name),
    };
  }

  /** The assignment that publishes one of these ports on the node. */
  holderOf(port: number, count: number, protocol: string): string | undefined {
    const { resources } = this.loaded;
    const labels = resources.find(({ kind, name }) => kind === 'Node' && name === this.node)?.labels ?? {};
    return resources.find((it) => {
      if (it.kind !== 'Assignment' || it.spec.suspend) return false;
      const { node, nodes, module, endpoints } = it.spec;
      const selected = nodes === 'all' || Object.entries(nodes?.matchLabels ?? {}).every(([k, v]) => labels[k] === v);
      if (node ? node !== this.node : !selected) return false;
      const content = it.content ?? resources.find(({ kind, name }) => kind === 'Module' && name === module)?.content;
      const spec = (content?.selections[it.spec.selection ?? ''] ?? content?.base)?.spec;
      return Object.entries(spec?.endpoints ?? {}).some(([name, endpoint]) => {
        const { reach = 'team', label = endpoint.route, port: bound } = endpoints[name] ?? {};
        const onMachine = !endpoint.container || spec?.containers[endpoint.container]?.hostNetwork;
        const published = onMachine || (reach !== 'team' && (!label || bound !== undefined));
        const first = bound ?? endpoint.port;
        const last = first + (endpoint.endPort ?? endpoint.port) - endpoint.port;
        return published && first < port + count && port <= last && endpoint.protocol === protocol;
      });
    })?.name;
  }
}

function storeAround(folder: string, named: string | undefined): string | undefined {
  for (let at = folder; at !== dirname(at); at = dirname(at)) {
    if (at === named || boundState(at)) return at;
    if (existsSync(join(at, 'mesh.yaml')) && findMesh(at)?.file === join(at, 'mesh.yaml')) return at;
  }
  return undefined;
}

function keyOf(store: string): string | undefined {
  const state = boundState(store);
  return findMesh(store)?.key ?? (state && publicIdentity(state)?.recipient);
}

/** Even that has the built-in modules. */
function emptyStore(loadStore: StoreTools['loadStore']): LoadedStore {
  const folder = mkdtempSync(join(tmpdir(), 'mesh-import-'));
  try {
    return loadStore(folder);
  } finally {
    rmdirSync(folder);
  }
}
