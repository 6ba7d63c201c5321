// What the network and resolver controllers share in putting files, scripts and services on a node.
import { type Condition, notReady } from './sdk/conditions.ts';
import { packageNames } from './packages.ts';
import { hostPaths, serviceNames } from './paths.ts';
import { instances, instancesByNode } from './records/instance.ts';
import { type Node, nodes } from './records/node.ts';
import type { Document } from './sdk/record.ts';
import { holderOf } from './records/seat.ts';
import { shapeId } from './shapes/id.ts';
import type { FileShape, Need, Shape } from './shapes/shape.ts';
import type { Content } from './shapes/text.ts';
import type { View } from './sdk/stage.ts';

/** The tunnel's link, and the one that carries the resolver's address so that names do not depend on the tunnel. */
export const linkNames = { overlay: 'mesh0', resolver: 'meshdns' };

/** Milliseconds for which a bad change may cut a node off. */
export const TRIAL_TIMEOUT = 20_000;

const bootOrder = [serviceNames.filter, serviceNames.overlay, serviceNames.resolver];
const runtimeServices = ['docker', 'podman-restart', 'podman'];

export function bootPlace(service: string): { after: string[]; before: string[] } {
  const index = bootOrder.indexOf(service);
  return { after: bootOrder.slice(0, index), before: [...bootOrder.slice(index + 1), ...runtimeServices] };
}

type FileOptions = Partial<Pick<FileShape, 'mode' | 'validate' | 'needs' | 'restarts' | 'reloads' | 'trial'>>;

export function wholeFile(path: string, content: Content, options: FileOptions = {}): FileShape {
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content, ...options };
}

/** The packages of the module that holds a node's seat, or nothing where the seat is not held. */
export function seatPackages(view: View, seatAndNode: string): Need[] | undefined {
  const [seat = '', node = ''] = seatAndNode.split('.');
  const holder = holderOf(view, seat, node);
  const instance = holder && view.get(instances, holder.instance);
  if (!instance?.admitted || instance.leaving) return undefined;
  const os = view.get(nodes, node)?.facts?.os ?? { id: 'unknown' };
  const { module, builtIn } = instance.admitted;
  return packageNames(module.spec.packages, os, builtIn).map((name) => ({ id: shapeId.package(name) }));
}

/** A node that leaves keeps its filter, tunnel and resolver for as long as anything of ours runs on it. */
export function draining(view: View, { name, leaving }: Node): Condition | undefined {
  if (!leaving) return undefined;
  const running = view.find(instancesByNode, name).find(({ value: { admitted } }) => {
    return admitted && (admitted.module.features.daemon || Object.keys(admitted.module.spec.containers).length > 0);
  });
  const waitsFor = running && { type: instances.name, key: running.key };
  return (
    running &&
    notReady('Draining', `${name} keeps its network until ${running.value.assignment} has gone`, { waitsFor })
  );
}

/** What a record declared last time, for holding one part of it while another goes on. */
export function declaredBefore(previous: Document | undefined): Shape[] {
  return (previous?.operations ?? []).flatMap((operation) => (operation.op === 'ensure' ? [operation.shape] : []));
}

/** Starts each script. They are POSIX sh, and use nothing that busybox lacks. */
export const SCRIPT_HEAD = `#!/bin/sh
# Written by Meshwright.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
export LC_ALL=C
fail() { echo "$*" >&2; exit 1; }
`;

export const RUN_FOLDER = '/run/mesh-network';

export function scriptPath(name: string): string {
  return hostPaths.etc(`${name}.sh`);
}

/** Shell functions that run a command in a real container, with no registry. */
export const CONTAINER_PROBE = `
# in_container NETWORK SCRIPT [ARGUMENT...]: an empty image, with the machine's own programs mounted read-only.
in_container() (
  network=$1 script=$2
  shift 2
  "$MESH_RUNTIME" image inspect localhost/mesh-check >/dev/null 2>&1 ||
    head -c 1024 /dev/zero |
    "$MESH_RUNTIME" import --change "LABEL mesh.check=$MESH_ID" - localhost/mesh-check >/dev/null ||
    exit 125
  mounts=
  for folder in /usr /bin /lib /lib64; do
    if [ -d $folder ]; then mounts="$mounts --volume $folder:$folder:ro"; fi
  done
  timeout 60 "$MESH_RUNTIME" run --rm --pull never --network "$network" --label "mesh.check=$MESH_ID" \\
    --read-only --user 65534:65534 --cap-drop ALL --security-opt label=disable $mounts \\
    --env PATH=/usr/bin:/bin --env 'RES_OPTIONS=timeout:2 attempts:2' \\
    localhost/mesh-check /bin/sh -c "$script" check "$@"
)

forget_image() {
  if [ -n "$MESH_RUNTIME" ]; then "$MESH_RUNTIME" rmi localhost/mesh-check >/dev/null 2>&1; fi
  return 0
}
`;
