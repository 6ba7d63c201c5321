import type { AssignmentSpec, Variant } from '../../resources/kinds/index.ts';
import { allWanted, resources, wanted } from '../../resources/records/resource.ts';
import { meshSeats, type Scope } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { choose, inAssignment, inModule, type Named, type Obstacle, refuse } from './verdict.ts';

const declaring = defineIndex(resources.Module, ({ spec, deleted }) =>
  deleted === undefined ? spec.seats.map(({ name }) => name) : [],
);

/** Those in `holds` that are of node scope. */
export function seatsOf(view: View, named: Named, { holds }: AssignmentSpec, { spec }: Variant): string[] | Obstacle {
  const scopes = new Map<string, Scope>();
  for (const [index, seat] of spec.claims.entries()) {
    const declared = [spec, ...view.find(declaring, seat).map(({ value }) => value.spec)].flatMap((it) =>
      it.seats.filter(({ name }) => name === seat),
    );
    const found = new Set([
      Object.hasOwn(meshSeats, seat) ? meshSeats[seat] : undefined,
      wanted(view, 'Seat', seat)?.spec.scope,
      ...declared.map(({ scope }) => scope),
    ]);
    const [scope, other] = [...found].filter((it) => it !== undefined);
    const at = inModule(named, 'claims', index);
    if (!scope) {
      const fix = choose(
        seat,
        [...Object.keys(meshSeats), ...allWanted(view, 'Seat').map(({ name }) => name)],
        'Declare it under `seats` in a module, or as a Seat resource.',
        false,
      );
      return refuse('UnknownSeat', `${named.moduleName} claims the seat "${seat}", which nothing declares.`, fix, at);
    }
    if (other)
      return refuse(
        'SeatScopes',
        `the seat "${seat}" is declared at mesh scope and at node scope.`,
        'Give it one scope wherever it is declared.',
        at,
      );
    scopes.set(seat, scope);
  }
  const index = holds.findIndex((seat) => !scopes.has(seat));
  if (index < 0) return holds.filter((seat) => scopes.get(seat) === 'node');
  const fix = choose(
    holds[index] ?? '',
    spec.claims,
    "Add it to the module's `claims`, or remove it from `holds`.",
    false,
  );
  const message = `${named.assignment} cannot hold "${holds[index]}": the module ${named.moduleName} does not claim it.`;
  return refuse('UnclaimedSeat', message, fix, inAssignment(named.assignment, 'holds', index));
}

/** What the mesh runs for these seats is no part of their holder, so it would go on. */
export function unsuspendable(name: string, { suspend, holds }: AssignmentSpec): Obstacle | undefined {
  const seat = suspend && holds.find((it) => meshSeats[it] === 'node' || it === 'mesh-hub' || it === 'mesh-ingress');
  if (!seat) return undefined;
  const fix = `Remove ${seat} from \`holds\` to stop it, or remove \`suspend\`.`;
  return refuse('HoldsSeat', `${name} cannot be suspended while it holds ${seat}.`, fix, inAssignment(name, 'suspend'));
}
