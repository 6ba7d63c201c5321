import { generateKeyPairSync } from 'node:crypto';
import { numberToAddress } from '../../../resources/addresses.ts';
import { HOST_CAPABILITY } from '../../../resources/capability.ts';
import type { Declaration } from '../../../resources/declaration.ts';
import { digestOfBytes } from '../../../resources/digest.ts';
import type { Profile } from '../../../resources/profile.ts';
import type { Report } from '../../../resources/records/link.ts';
import type { ShapeReport } from '../../../resources/shapes/report.ts';
import { type Declared, shapeTypes } from '../../../resources/shapes/shape.ts';

/** What a host says of a shape in place of confirming it. `pending` says nothing yet. */
export type Answer = (node: string, shape: Declared) => Partial<ShapeReport> | 'pending' | undefined;

let tlsKey: string | undefined;

/** A machine that has everything, to stand for a node whose own profile is not known. */
export function fakeProfile(node: string): Profile {
  tlsKey ??= generateKeyPairSync('ec', { namedCurve: 'P-256' })
    .publicKey.export({ type: 'spki', format: 'pem' })
    .toString();
  return {
    os: { family: 'debian', id: 'debian' },
    serviceManager: 'systemd',
    arch: 'any',
    memory: Number.MAX_SAFE_INTEGER,
    shapes: [...shapeTypes],
    capability: HOST_CAPABILITY,
    runtime: { name: 'docker', version: '26' },
    keys: { wireguard: Buffer.from(digestOfBytes(node), 'hex').toString('base64'), tls: tlsKey },
    hostVersion: '0',
    listening: [],
    networks: [],
    dns: { upstreams: ['192.0.2.53'], search: [], resolved: false },
    sshPorts: [22],
    busy: [],
  };
}

/** The report of a host that confirms everything. What `before` had read back at the same digest stays as it was. */
export function fakeReport(declaration: Declaration, before: Report | undefined, answer?: Answer): Report {
  const shapes: Record<string, ShapeReport> = {};
  for (const shape of declaration.shapes) {
    const given = answer?.(declaration.node, shape);
    const known = before?.shapes[shape.id];
    if (given === 'pending') continue;
    const confirmed = known?.digest === shape.digest && known.state === 'ready' ? known : confirm(shape, known);
    shapes[shape.id] = { ...confirmed, ...given };
  }
  for (const { id, token } of declaration.removals) shapes[id] = { digest: token, state: 'removed' };
  return { serial: declaration.serial, shapes, afterRestore: before?.afterRestore };
}

function confirm(shape: Declared, known: ShapeReport | undefined): ShapeReport {
  const report: ShapeReport = { digest: shape.digest, state: 'ready' };
  // An action's output is read for the digest of the image that it built.
  if (shape.type === 'action') return { ...report, facts: { output: `sha256:${digestOfBytes(shape.digest)}` } };
  if (shape.type !== 'container') return report;
  const madeUp = numberToAddress(0x0ad00000 + (parseInt(digestOfBytes(shape.id).slice(0, 4), 16) | 2));
  return {
    ...report,
    facts: { wasReady: true, address: shape.hostNetwork ? undefined : (known?.facts?.address ?? madeUp) },
  };
}
