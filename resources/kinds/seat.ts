import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';

function spec({ fields, seatScope }: SchemaTools) {
  return fields({ scope: seatScope });
}
export type SeatSpec = SpecOf<typeof spec>;

export const seat = defineKind({
  kind: 'Seat',
  description:
    'A role that only one assignment may hold, in the mesh or on each node. Names that start with mesh- are reserved.',
  spec,
  checkName: (name) =>
    name.startsWith('mesh-')
      ? {
          message: `seats named mesh-* are the mesh's own, so "${name}" cannot be declared`,
          fix: 'Choose another name.',
        }
      : undefined,
});
