// The registry of controllers: the one that a record names as its `writer` is controllers/WRITER/controller.ts.
import { Failure } from '../../../resources/failure.ts';
import { stageTypes } from '../../../resources/records/index.ts';
import type { Controller, Stage } from '../../../resources/sdk/stage.ts';
import { controllerNames } from './names.ts';

export async function loadControllers(
  names: readonly string[] = [...controllerNames, 'declarations'],
): Promise<Controller[]> {
  return Promise.all(names.map(loadController));
}

/** By rank. */
export async function loadStages(names?: readonly string[]): Promise<Stage[]> {
  return (await loadControllers(names)).flatMap(({ stages }) => stages).sort((a, b) => a.writes.rank - b.writes.rank);
}

/** The build bundles every file that fits the pattern, and a process sets up only those that it asks for. */
async function loadController(name: string): Promise<Controller> {
  // eslint-disable-next-line meshwright/imports -- this folder may import any controller
  const { controller } = (await import(`../../../controllers/${name}/controller.ts`)) as { controller: Controller };
  const mismatch = mismatchOf(name, controller);
  if (mismatch) throw new Failure(`controllers/${name}/controller.ts ${mismatch}.`, 'See docs/extending.md.');
  return controller;
}

/** Why a controller is not what the registry of records expects of its folder. */
export function mismatchOf(name: string, controller: Controller | undefined): string | undefined {
  if (controller?.name !== name) return `must export a \`controller\` with the name "${name}"`;
  const writer = name === 'declarations' ? 'link' : name;
  const expected = stageTypes.filter((type) => type.writer === writer).map((type) => type.name);
  const written = controller.stages.map(({ writes }) => writes.name);
  const idle = expected.find((type) => !written.includes(type));
  if (idle) return `has no stage that writes the record "${idle}"`;
  const stray = written.find((type) => !expected.includes(type));
  if (!stray) return undefined;
  return (
    `writes the record "${stray}", which needs \`writer: '${name}'\` and a place in its kind's ` +
    '`status.records` or in resources/records/index.ts'
  );
}
