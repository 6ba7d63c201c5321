import { defineIndex, type View } from '../sdk/stage.ts';
import { active, type Instance, instances } from './instance.ts';
import { defineRecord } from '../sdk/record.ts';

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

export const seats = defineRecord<Seat>({ name: 'seat', rank: 3, writer: 'seats', irreplaceable: true });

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

/** The keys of the seats that an instance asks to hold. */
export function claimedKeys(instance: Instance | undefined): string[] {
  return active(instance)?.seats ?? [];
}

export const claimants = defineIndex(instances, claimedKeys);

export function secondHolder(
  newcomer: Omit<Holder, 'instance'>,
  seat: string,
  scope: Scope,
  holder: Omit<Holder, 'instance'>,
): { message: string; fix: string } {
  const one = `and a ${scope} has one`;
  return newcomer.assignment === holder.assignment
    ? {
        message: `${newcomer.assignment} cannot hold "${seat}" on ${newcomer.node}: it holds it on ${holder.node}, ${one}.`,
        fix: 'Assign it to one node with `node`, and use another assignment without `holds` for the others.',
      }
    : {
        message: `${newcomer.assignment} cannot hold "${seat}": ${holder.assignment} on ${holder.node} holds it, ${one}.`,
        fix: 'Remove it from `holds` here to run without the seat, or there to hand the seat over.',
      };
}
