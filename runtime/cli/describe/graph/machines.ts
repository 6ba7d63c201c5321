import type { AnyStateMachine } from 'xstate';
import { Failure } from '../../../../resources/failure.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import type { Drawing } from './drawing.ts';

/** The machines of a controller, or the one that writes a type of record, as they are defined. */
export async function machinesOf(name: string): Promise<Drawing[]> {
  const controllers = await (await import('../../../plane/reconcile/main.ts')).loadControllers();
  const all = controllers.flatMap((controller) =>
    controller.stages.flatMap(({ writes, machine }) =>
      machine ? [{ controller: controller.name, record: writes.name, machine: machine as AnyStateMachine }] : [],
    ),
  );
  const chosen = all.filter(({ controller, record }) => [controller, record].includes(name));
  if (chosen.length > 0)
    return chosen.map(({ controller, record, machine }) => drawingOf(`${controller}: ${record}`, machine));
  const known = [...new Set(all.flatMap(({ controller, record }) => [controller, record]))];
  throw new Failure(`No controller or record "${name}" has a machine.`, didYouMean(name, known), 1);
}

function drawingOf(name: string, machine: AnyStateMachine): Drawing {
  const states = Object.values(machine.states);
  const arrows = states.flatMap((state) =>
    [...state.transitions.values()].flat().flatMap(({ guard, target = [] }) => {
      const label = typeof guard === 'string' ? guard : ((guard as { type?: string } | undefined)?.type ?? '');
      return target.map(({ key }) => ({ from: state.key, to: key, label }));
    }),
  );
  // A transition on the machine itself applies in every state.
  const shared = [...machine.root.transitions.values()]
    .flat()
    .flatMap(({ guard, target = [] }) =>
      target.flatMap(({ key: to }) =>
        states.flatMap(({ key: from }) =>
          from === to ? [] : [{ from, to, label: typeof guard === 'string' ? guard : '' }],
        ),
      ),
    );
  const boxes = states.map(({ key }) => ({ id: key, label: key, look: 'round' as const }));
  return { name, boxes, arrows: [...arrows, ...shared], initial: machine.root.initial.target[0]?.key };
}
