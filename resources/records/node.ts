import type { MeshSpec, NodeSpec } from '../kinds/index.ts';
import type { MachineFacts } from '../profile.ts';
import type { View } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** The Mesh in force, under the one key `mesh`: its defaults filled in, and a held change left out. */
export type Settings = MeshSpec & { name: string; link: string; linkWritten: boolean };

export const settings = defineRecord<Settings>({ name: 'settings', rank: 0.5, writer: 'roster', irreplaceable: true });

export function settingsOf(view: View): Settings {
  const found = view.get(settings, 'mesh');
  if (!found) throw new Error("the mesh's settings are not known yet");
  return found;
}

/** By name. Presence is the record's state and not part of this, so a node that comes and goes disturbs no stage. */
export interface Node {
  name: string;
  labels: Record<string, string>;
  /** With the mesh's `nodeDefaults` below it. */
  spec: NodeSpec;
  /** On the overlay, whether or not it runs one. */
  address: string;
  /** Its address without the overlay: the endpoint, else its address at its site. */
  directAddress?: string;
  adopted: boolean;
  /** Absent until it has linked. */
  facts?: MachineFacts;
  /** Everything of ours is to go from it. */
  leaving?: true;
}

export type NodeState = 'invited' | 'linked' | 'disconnected' | 'leaving' | 'left';

export const nodes = defineRecord<Node>({ name: 'node', rank: 1, writer: 'roster', irreplaceable: true });

/** Every name of the mesh, under the one key `mesh`. */
export interface Names {
  suffix: string;
  /** `<name>.<suffix>`, bare `<name>` and anything below the first go to this address. */
  nodes: { name: string; address: string }[];
  /** Each as itself, to its serving node. Those that are not `internal` lie outside every node's wildcard. */
  routes: { name: string; address: string; internal: boolean }[];
}

export const names = defineRecord<Names>({ name: 'names', rank: 5, writer: 'roster', declaresShapes: true });
