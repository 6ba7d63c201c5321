import { Failure } from '../../../../resources/failure.ts';
import { apiOf } from '../../api.ts';
import { Destination } from '../destination.ts';
import { labelOf } from '../draft.ts';
import { oldOf, unfinished } from './cut-over.ts';
import { inspect } from './inspected.ts';
import { planContainer } from './plan.ts';
import { resume, takeOver, type TakeOverOptions, withMesh } from './take-over.ts';

export interface ContainerOptions extends TakeOverOptions {
  name?: string;
}

export async function importContainer(target: string, options: ContainerOptions): Promise<void> {
  const [, node, container] = /^([^/]+)\/(\w[\w.-]*)$/.exec(target) ?? [];
  if (!node || !container) throw new Failure(`"${target}" is not NODE/NAME.`, 'Write it as ace/wiki.');
  await withMesh(options, async (run) => {
    const { location } = run;
    const api = apiOf(location);
    const inspected = await inspect(api, node, container);
    const old = oldOf(inspected);
    const earlier = run.writeOnly ? undefined : unfinished(location.state, node, { old });
    if (earlier) return resume(run, earlier);
    const survey = await api.call('GET /v1/nodes/{node}/containers/{container}/survey', { node, container: old.id });
    const destination = await Destination.open({ ...location, out: options.out }, node);
    const name = destination.nameFor(options.name, labelOf(old.name, 'app'));
    await takeOver(run, planContainer(name, destination, inspected, survey), { old }, survey.runtime);
  });
}
