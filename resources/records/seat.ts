import { defineIndex, type View } from '../stage.ts';
import { defineRecord } from './record.ts';

export type Scope = 'mesh' | 'node';

export const meshSeats: Record<string, Scope> = {
  'mesh-overlay': 'node',
  'mesh-filter': 'node',
  'mesh-resolver': 'node',
  'mesh-proxy': 'node',
  'mesh-hub': 'mesh',
  'mesh-ingress': 'mesh',
  'mesh-registry': 'mesh',
  'mesh-store': 'mesh',
};

export interface Holder {
  instance: string;
  assignment: string;
  node: string;
}

/** Under its name, or `<name>.<node>` at node scope. There is a record only while somebody asks to hold it. */
export interface Seat {
  name: string;
  scope: Scope;
  node?: string;
  holder?: Holder;
  /** The instances that ask for it and do not get it. */
  refused: string[];
}

export const seats = defineRecord<Seat>({ name: 'seat', rank: 3, writer: 'seats', precious: true });

export const seatsByName = defineIndex(seats, ({ name }) => [name]);
/** The seats that an instance holds. */
export const seatsByHolder = defineIndex(seats, ({ holder }) => (holder ? [holder.instance] : []));
/** The seats that an instance was refused. Nothing new is released for it while there is one. */
export const seatsByRefused = defineIndex(seats, ({ refused }) => refused);

/** Give `node` for a seat of node scope. */
export function seatKey(name: string, node?: string): string {
  return node === undefined ? name : `${name}.${node}`;
}

export function holderOf(view: View, name: string, node?: string): Holder | undefined {
  return view.get(seats, seatKey(name, node))?.holder;
}
