// What controllers share in putting files, the host's scripts and services on a node.
import { understands } from './capability.ts';
import { frozenScript } from './compat/first-release.ts';
import type { MachineFacts } from './profile.ts';
import type { Builtin, ScriptName } from './shapes/builtin.ts';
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
import type { Tools, View } from './sdk/stage.ts';

/** Milliseconds for which a bad change may cut a node off. */
export const TRIAL_TIMEOUT = 20_000;

const bootOrder = [serviceNames.filter, serviceNames.overlay, serviceNames.resolver];
const runtimeServices = ['docker', 'podman-restart', 'podman'];

export function bootPlace(service: string): { after: string[]; before: string[] } {
  const index = bootOrder.indexOf(service);
  return { after: bootOrder.slice(0, index), before: [...bootOrder.slice(index + 1), ...runtimeServices] };
}

type WholeFile = FileShape & { form: 'whole' };
type FileOptions = Partial<Omit<WholeFile, 'id' | 'type' | 'form' | 'path' | 'content'>>;

export function wholeFile(path: string, content: Content | Builtin, options: FileOptions = {}): WholeFile {
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content, ...options };
}

export function scriptPath(name: ScriptName): string {
  return hostPaths.etc(`${name}.sh`);
}

/** Puts one of the host's scripts at `scriptPath(name)`. A host that ships none is sent a copy. */
export function scriptFile(
  view: View,
  facts: MachineFacts | undefined,
  name: ScriptName,
  options: Omit<FileOptions, 'restarts'> = {},
): WholeFile {
  const content = !facts || understands(facts) ? { builtin: name } : view.derive(storedScript, name);
  return wholeFile(scriptPath(name), content, { mode: '0755', ...options });
}

function storedScript(_view: View, name: string, tools: Tools): Content {
  return tools.content(frozenScript(name as ScriptName));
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
