import { notReady } from '../../resources/sdk/conditions.ts';
import { type Admission, instances, machinePorts } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import type { Candidate } from './fitness.ts';
import { inAssignment, isObstacle, type Obstacle, refuse } from './verdict.ts';
import { resolveAssignment } from './resolve.ts';

type Claimer = Pick<Admission, 'id' | 'endpoints' | 'module' | 'holds' | 'suspend'>;

/** Something on a node that only one instance can have, unless both want it with equal `content`. */
interface Claim {
  what: string;
  content?: string;
  field: (string | number)[];
  fix: string;
}

const RESOLVER_FILES = ['/etc/resolv.conf', '/etc/docker/daemon.json'];

const byClaim = defineIndex(instances, ({ node, admitted }) =>
  admitted ? claimsOf(admitted).map(({ what }) => `${node} ${what}`) : [],
);

/** Refuses the newcomer to an id, a port or a path. */
export function clash(view: View, { key, resolved, node }: Candidate): Obstacle | undefined {
  const claims = claimsOf(resolved);
  for (const [index, { what, content, field, fix }] of claims.entries()) {
    const at = inAssignment(resolved.assignment, ...field);
    if (/^the file \/(etc\/hosts$|var\/lib\/mesh\/(host|keys)\/)/.test(what)) {
      return refuse(
        'PathTaken',
        `${resolved.assignment} cannot have ${what}: the mesh itself manages it.`,
        'Remove it from the module.',
        at,
      );
    }
    if (content === undefined && claims.findIndex((claim) => claim.what === what) < index) {
      return refuse('PortTaken', `${resolved.assignment} takes ${what} twice.`, fix, at);
    }
    for (const rival of view.find(byClaim, `${node} ${what}`)) {
      const { assignment, admitted, unwanted, leaving } = rival.value;
      const keeps = (claimer: Claimer): boolean =>
        claimsOf(claimer).some((it) => it.what === what && (content === undefined || it.content !== content));
      if (rival.key === key || !admitted || !keeps(admitted)) continue;
      // An id is data, so its old user must be gone first. The host sees to the order of ports and paths.
      if (leaving && field[0] !== 'id') continue;
      if (unwanted) {
        const message = `${resolved.assignment} waits for ${assignment} to give up ${what} on ${node}`;
        return {
          verdict: 'waiting',
          condition: notReady('WaitingForRemoval', message, { waitsFor: { type: instances.name, key: rival.key } }),
        };
      }
      const next = view.derive(resolveAssignment, assignment);
      // Two assignments may swap ports in one edit.
      if (field[0] === 'endpoints' && next && !isObstacle(next) && !keeps(next)) continue;
      const reason = field[0] === 'id' ? 'IdTaken' : field[0] === 'endpoints' ? 'PortTaken' : 'PathTaken';
      return refuse(reason, `${resolved.assignment} cannot have ${what} on ${node}: ${assignment} has it.`, fix, at);
    }
  }
  return undefined;
}

/** What the machine itself has that this would take. On an adopted node that is a hold, until the Node lists it in `takeOver`. */
export function hostConflict(
  view: View,
  { resolved, node, standing }: Candidate,
  yields: boolean,
  takesOver: boolean,
): Obstacle | undefined {
  const held = (message: string): Obstacle => ({
    verdict: 'held',
    condition: notReady('Held', `${node} is adopted, and ${message}`, {
      fix: `Add ${resolved.assignment} to \`takeOver\` in the Node ${node} to let it.`,
    }),
  });
  const seat = resolved.holds.find(
    (name) => ['mesh-filter', 'mesh-resolver'].includes(name) && !standing?.holds.includes(name),
  );
  if (yields && seat) {
    return held(
      `${resolved.assignment} would ${seat === 'mesh-filter' ? 'filter what reaches it' : 'become its resolver'}`,
    );
  }
  const had = new Set(standing ? claimsOf(standing).map(({ what }) => what) : []);
  for (const { what, field } of takesOver ? [] : claimsOf(resolved)) {
    if (field[0] !== 'endpoints' || had.has(what) || view.find(byClaim, `${node} ${what}`).length > 0) continue;
    const listener = view.derive(foreignListeners, node)[what];
    if (listener === undefined) continue;
    if (yields) return held(`${resolved.assignment} would take ${what} from ${listener}`);
    const fix = `Choose another \`port\`, or stop ${listener} on ${node}.`;
    return refuse(
      'PortTaken',
      `${resolved.assignment} cannot have ${what} on ${node}: ${listener} listens on it.`,
      fix,
      inAssignment(resolved.assignment, ...field),
    );
  }
  return undefined;
}

function foreignListeners(view: View, node: string): Record<string, string> {
  const profile = view.get(profiles, node)?.profile;
  // Port 53 is published around systemd-resolved's stubs, where the host says which addresses there are.
  const isStub = (port: number, address: string): boolean =>
    port === 53 && /^127\.0\.0\.5[34]$/.test(address) && !!profile?.addresses?.length;
  const listening = profile?.listening.filter(({ ours, port, address }) => !ours && !isStub(port, address)) ?? [];
  return Object.fromEntries(
    listening.map(({ port, protocol, process: name }) => [portClaim(port, protocol), name ?? 'another program']),
  );
}

function portClaim(port: number, protocol: string): string {
  return `port ${port}/${protocol}`;
}

function claimsOf({ id, endpoints, module, holds, suspend }: Claimer): Claim[] {
  const file = (path: string, content: string): Claim => ({
    what: `the file ${path}`,
    content,
    field: ['module'],
    fix: 'Leave the file to one of them, or make the two equal.',
  });
  return [
    { what: `the id "${id}"`, field: ['id'], fix: 'Give one of them another `id`.' },
    ...Object.entries(suspend ? {} : endpoints).flatMap(([name, endpoint]) =>
      machinePorts(endpoint).map((port) => ({
        what: portClaim(port, endpoint.protocol),
        field: ['endpoints', name],
        fix: 'Give one of them another `port`.',
      })),
    ),
    ...module.features.files.map((path) =>
      file(`/${path.replace(/\.liquid$/, '')}`, module.files[`files/${path}`]?.blob ?? ''),
    ),
    ...(holds.includes('mesh-resolver') ? RESOLVER_FILES.map((path) => file(path, 'the resolver')) : []),
  ];
}
