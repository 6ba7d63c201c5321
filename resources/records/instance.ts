import type { AssignmentSpec, Reach } from '../kinds/index.ts';
import type { Variant } from '../kinds/module-content.ts';
import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** An assignment on one node, under `<assignment>.<node>`. */
export interface Instance {
  assignment: string;
  node: string;
  /** The last version that was admitted. It stays through a later refusal or hold, and while leaving. */
  admitted?: Admission;
  /** It is to be removed. The record goes once its release has. */
  leaving?: true;
  /** The module that its assignment names now, admitted or not. */
  module?: string;
  /** When it was first admitted. */
  since?: number;
  /** From when it was found to be unwanted, before any hold. `among` is how many instances the operator had then. */
  unwanted?: {
    since: number;
    removedBefore: number;
    among?: number;
    excused?: true;
    /** Its assignment comes to as many nodes as it leaves. */
    moves?: true;
    /** Its data that its module does not declare. */
    keeps?: string[];
    /** It may go, and runs on until its successor can take over. */
    waits?: true;
    /** Since when the proxies in front are to send its requests to its successors alone. */
    retiring?: number;
  };
  /** Until it is admitted: what an instance that it might be taking over from would share with it. */
  arriving?: { since: number; tags: string[]; follows?: { node: string; hold: string }[] };
  /** The nodes that it moved from without its data, as the operator confirmed. It starts once it has stopped there. */
  movedFrom?: string[];
}

export interface Admission {
  /** Keys its data and secrets. */
  id: string;
  team: string;
  joins?: string[];
  images?: Record<string, string>;
  /** The module's name, which is the assignment's when it is inline. */
  moduleName: string;
  inline: boolean;
  builtIn: boolean;
  selection?: string;
  /** With the selection laid over it. */
  module: Variant;
  env: AssignmentSpec['env'];
  data: AssignmentSpec['data'];
  providers: AssignmentSpec['providers'];
  holds: string[];
  /** The key of each seat in `holds`. */
  seats: string[];
  suspend: boolean;
  endpoints: Record<string, BoundEndpoint>;
  /** The keys of the instances on this node that it depends on. */
  dependsOn: string[];
  /** On an adopted node that has not listed it in `takeOver`: its files must replace nothing. */
  yields: boolean;
}

export interface BoundEndpoint {
  /** Absent for the daemon's. */
  container?: string;
  port: number;
  /** The last of a range. */
  endPort?: number;
  protocol: 'tcp' | 'udp';
  reach: Reach;
  /** The port that it takes on the machine: published, or a daemon's or a host-network container's own. */
  machinePort?: number;
  /** Its route's label, if it has one. */
  label?: string;
  /** It is routed, and its assignment names no `port`: `machinePort` is only where the proxy finds it. */
  behindProxy?: true;
}

/** Every port that it takes on the machine. */
export function machinePorts({ machinePort, port, endPort = port }: BoundEndpoint): number[] {
  return machinePort === undefined ? [] : Array.from({ length: endPort - port + 1 }, (_, index) => machinePort + index);
}

/** `waiting` is for a node that has not linked, or a runtime on its way; `passed` for one that a selector passes over. */
export type InstanceState = 'waiting' | 'passed' | 'refused' | 'held' | 'admitted' | 'leaving';

export const instances = defineRecord<Instance>({
  name: 'instance',
  rank: 2,
  writer: 'assignments',
  shared: ['admitted', 'module'],
});

export function instanceKey(assignment: string, node: string): string {
  return `${assignment}.${node}`;
}

export function splitInstanceKey(key: string): { assignment: string; node: string } {
  const [assignment = '', node = ''] = key.split('.');
  return { assignment, node };
}

/** What an instance runs, unless it is leaving. */
export function active(instance: Instance | undefined): Admission | undefined {
  return instance?.leaving ? undefined : instance?.admitted;
}

export const instancesByNode = defineIndex(instances, ({ node }) => [node]);
export const instancesByAssignment = defineIndex(instances, ({ assignment }) => [assignment]);

/** By assignment: the nodes that it is for. `Ready` is false for what is wrong with it on any node. */
export interface Placement {
  nodes: string[];
}

export const placements = defineRecord<Placement>({ name: 'placement', rank: 1.5, writer: 'assignments' });

/** Under the one key `mesh`: when each of the operator's own instances was removed, for the last ten minutes. */
export const removalWindows = defineRecord<Record<string, number>>({
  name: 'tally',
  title: 'removalWindow',
  rank: 2.5,
  writer: 'assignments',
});
