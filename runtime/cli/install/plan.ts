import { existsSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { Failure } from '../../../resources/failure.ts';
import { DNS_LABEL } from '../../../resources/schema/words.ts';
import type { Resource } from '../../../resources/records/resource.ts';
import type { Where } from '../command.ts';
import { carried } from '../../packaging/carried.ts';
import { installedPath } from '../../packaging/install.ts';
import { dialable, formatAddress, parseAddress } from '../../protocol/link/address.ts';
import type { Location } from '../../protocol/location.ts';

export const MODULE = 'control-plane';

export interface InstallOptions extends Where {
  name?: string;
  node?: string;
  endpoint?: string;
  listen?: string;
  singleProcess?: boolean;
  yes?: boolean;
}

/** What is to be installed: what the store says where it has been written, and else what was asked. */
export interface Plan {
  node: string;
  endpoint: string;
  listen: string;
  link: string;
  singleProcess: boolean;
  assignment?: Resource<'Assignment'>;
  hasNode: boolean;
  hasHub: boolean;
}

export function planOf(options: InstallOptions, resources: Resource[], joinedAs?: string): Plan {
  const all = <K extends Resource['kind']>(kind: K): Resource<K>[] =>
    resources.filter((each) => each.kind === kind) as Resource<K>[];
  const assignment = all('Assignment').find(({ spec }) => spec.module === MODULE);
  const env = assignment && settingsOf(assignment);
  const node = agreed('--node', options.node, assignment?.spec.node ?? joinedAs, assignment) ?? ownName();
  if (!DNS_LABEL.test(node)) {
    throw new Failure(`"${node}" cannot name a node.`, 'Pass --node, with lower-case letters, digits and hyphens.');
  }
  const written = all('Node').find(({ name }) => name === node);
  const listen = agreed('--listen', options.listen, env && (env.LISTEN ?? ':7443'), assignment) ?? ':7443';
  const address = parseAddress(listen, '--listen');
  if (address.port === 0) throw new Failure('A service needs a port that stays.', 'Pass --listen :7443, or another.');
  const found = new URL(dialable(address)).hostname.replace(/^\[|\]$/g, '');
  const endpoint = agreed('--endpoint', options.endpoint, written?.spec.endpoint, written) ?? found;
  const link = `https://${formatAddress({ host: endpoint, port: address.port })}`;
  if (!/^[\w.:-]+$/.test(endpoint) || !URL.canParse(link)) {
    throw new Failure(`--endpoint ${endpoint} is neither an address nor a name.`, 'Write it with no scheme or port.');
  }
  if (endpoint === '127.0.0.1' && !options.endpoint && !written) {
    throw new Failure('This machine has no address that another could reach.', 'Connect it, or pass --endpoint.');
  }
  const [mesh] = all('Mesh');
  if (mesh && !mesh.spec.link && !assignment && endpoint !== found) {
    const message = `The Mesh has no \`link\`, so machines would dial ${found} and not ${endpoint}.`;
    throw new Failure(message, `Set \`link: ${link}\` in ${mesh.file}, and run this command again.`);
  }
  const singleProcess =
    agreed('--single-process', options.singleProcess, env && env.PACKED === 'true', assignment) ?? false;
  const hasHub = all('Node').some(({ labels }) => labels.hub === 'true');
  return {
    node,
    endpoint,
    listen,
    link: mesh?.spec.link ?? link,
    singleProcess,
    assignment,
    hasNode: !!written,
    hasHub,
  };
}

/** The module's variables, whose names stay as its service has them. Those in the store must fit this machine, or the mesh would take over something else. */
export function environmentOf(
  { assignment, listen, singleProcess }: Plan,
  { store, state }: Location,
): Record<string, string> {
  const program: Record<string, string> = { PROGRAM: installedPath() ?? realpathSync(process.argv[1]!) };
  if (!carried()?.native) program.INTERPRETER = process.execPath;
  if (!assignment) return { STORE: store, STATE: state, LISTEN: listen, PACKED: String(singleProcess), ...program };
  const env = settingsOf(assignment);
  const runs = [env.PROGRAM, env.INTERPRETER || env.PROGRAM].every(
    (path = '') => existsSync(path) || path === program.PROGRAM,
  );
  const needed = Object.entries({ STORE: store, STATE: state, ...(!runs && { INTERPRETER: '', ...program }) });
  const wrong = needed.filter(([name, value]) => (env[name] ?? '') !== value);
  if (wrong.length === 0) return env;
  throw new Failure(
    `${assignment.file} describes a control plane with other paths than this machine has. Nothing was changed.`,
    `Under \`env\`, set ${wrong.map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join(' and ')}.`,
  );
}

function settingsOf({ spec, file }: Resource<'Assignment'>): Record<string, string> {
  if (spec.node && Object.values(spec.env).every((value) => typeof value === 'string')) {
    return spec.env as Record<string, string>;
  }
  throw new Failure(
    `${file} cannot be installed, since only a control plane could read it.`,
    'Give it one `node`, and plain text in `env`.',
  );
}

function agreed<Value>(option: string, asked?: Value, standing?: Value, where?: { file: string }): Value | undefined {
  if (asked === undefined || standing === undefined || asked === standing) return standing ?? asked;
  throw new Failure(
    `${option} differs from what ${where?.file ?? 'this machine'} has already: ${String(standing)}.`,
    `Leave the option out${where ? ', or edit that file' : ''}.`,
  );
}

function ownName(): string {
  const name = hostname()
    .split('.')[0]!
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  return name.replace(/^-|-$/g, '').replace(/^(localhost)?$/, 'hub');
}
