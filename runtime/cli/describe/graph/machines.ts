import type { AnyStateMachine } from 'xstate';
import { Failure } from '../../../../resources/failure.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import type { StateOutput } from '../../../../resources/sdk/machine.ts';
import type { RecordType } from '../../../../resources/sdk/record.ts';
import type { Stage } from '../../../../resources/sdk/stage.ts';
import { loadReconciler } from '../../../plane/main.ts';
import type { Box, Drawing } from './drawing.ts';

/** The machines of a controller, or the one that writes a type of record. Where there is none, the stages are drawn. */
export async function machinesOf(name: string): Promise<Drawing[]> {
  const controllers = await (await loadReconciler()).loadControllers();
  const all = controllers.flatMap(({ name: controller, stages }) =>
    stages.map((stage) => ({ controller, stage, names: [controller, stage.writes.name, stage.writes.title] })),
  );
  const chosen = all.filter(({ names }) => names.includes(name));
  if (chosen.length === 0) {
    const known = [...new Set(all.flatMap(({ controller, stage }) => [controller, stage.writes.title]))];
    throw new Failure(`There is no controller or record "${name}".`, didYouMean(name, known), 1);
  }
  const machines = chosen.flatMap(({ controller, stage: { writes, machine } }) =>
    machine ? [machineDrawing(`${controller}: ${writes.title}`, machine)] : [],
  );
  const stages = chosen.map(({ stage }) => stage);
  return machines.length > 0 ? machines : [stagesDrawing(name, stages)];
}

function machineDrawing(name: string, machine: AnyStateMachine): Drawing {
  const states = Object.values(machine.states);
  const outputs = states.map(({ meta }) => meta as StateOutput);
  const hasShapes = outputs.some(({ emits }) => Array.isArray(emits) && emits.length > 0);
  const boxes = states.map(({ key }, index): Box => ({
    id: key,
    label: [key, ...said(outputs[index]!, hasShapes)].join('\n'),
    look: 'round',
  }));
  const arrows = states.flatMap(({ key: from, transitions }) =>
    [...transitions.values()]
      .flat()
      .flatMap(({ guard, target = [] }) =>
        target.map(({ key: to }) => ({ from, to, label: typeof guard === 'string' ? guard : '' })),
      ),
  );
  return { name, boxes, arrows, initial: machine.root.initial.target[0]?.key };
}

/** In a machine that has no shapes at all, it goes without saying that a state has none. */
function said({ emits, publishes }: StateOutput, hasShapes: boolean): string[] {
  if (emits === 'gone') return [hasShapes ? 'removes its shapes and the record' : 'removes the record'];
  const shapes = emits === 'unchanged' ? 'keeps its shapes' : `emits ${emits.join(', ') || 'nothing'}`;
  return [...(hasShapes ? [shapes] : []), ...(publishes ? [`publishes ${publishes}`] : [])];
}

/** Each record that the stages write, with the records that it is computed from. */
function stagesDrawing(name: string, stages: Stage[]): Drawing {
  const titleOf = ({ name, title }: RecordType): string => (name.startsWith('resource-') ? 'resources' : title);
  const arrows = stages.flatMap(({ writes, reads, feedback = [] }) => [
    ...reads.map((type) => ({ from: titleOf(type), to: writes.title, label: '' })),
    ...feedback.map((type) => ({ from: titleOf(type), to: writes.title, label: 'feedback' })),
  ]);
  const written = stages.map(({ writes }) => writes.title);
  const group = `${name} (no state machine)`;
  const boxes = [...new Set([...written, ...arrows.map(({ from }) => from)])].map((id): Box =>
    written.includes(id) ? { id, label: id, group } : { id, label: id, look: 'round' },
  );
  return { name, boxes, arrows };
}
