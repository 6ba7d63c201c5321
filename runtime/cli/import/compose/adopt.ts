import { Failure } from '../../../../resources/failure.ts';
import type { Api } from '../../../protocol/api/client.ts';
import { apiOf } from '../../api.ts';
import { oldOf, unfinished } from '../container/cut-over.ts';
import { inspect } from '../container/inspected.ts';
import { resume, takeOver, type TakeOverOptions, withMesh } from '../container/take-over.ts';
import type { Draft } from '../draft.ts';
import { type Running, serviceOf } from './running.ts';
import { openProject, type Source } from './source.ts';

/** Imports a project that runs on the node, and takes over from it with its data in place. */
export async function adoptCompose(paths: string[], options: Source & TakeOverOptions): Promise<void> {
  const { node } = options;
  const project = openProject(paths, options, process.env);
  await withMesh(options, async (run) => {
    const { state } = run.location;
    const earlier = run.writeOnly ? undefined : unfinished(state, node, { project: project.name });
    if (earlier) return resume(run, earlier);
    const api = apiOf(run.location);
    const running: Running = [];
    for (const container of await containersOf(api, node, project.name)) {
      const inspected = await inspect(api, node, container);
      running.push({
        inspected,
        survey: await api.call('GET /v1/nodes/{node}/containers/{container}/survey', { node, container }),
      });
    }
    const draft = await project.draft(run.location, running);
    const containers = startOrder(draft).flatMap((name) =>
      running.filter((it) => serviceOf(it) === name).map(({ inspected }) => oldOf(inspected)),
    );
    await takeOver(run, draft, { project: project.name, containers }, running[0]!.survey.runtime);
  });
}

async function containersOf(api: Api, node: string, project: string): Promise<string[]> {
  const { items: projects } = await api.call('GET /v1/nodes/{node}/compose-projects', { node });
  const ids = projects.filter((it) => it.project === project).map(({ container }) => container);
  if (ids.length > 0) return ids;
  const others = [...new Set(projects.map((it) => it.project))].sort();
  const choice = others.length > 0 ? `It has ${others.join(', ')}: choose with --project-name. ` : '';
  throw new Failure(
    `${node} has no container of the project ${project}. Nothing was changed.`,
    `${choice}After a \`compose down\`, run \`compose up --no-start\` there, so that its volumes can be found.`,
    1,
  );
}

function startOrder({ services }: Draft): string[] {
  const [seen, order] = [new Set<string>(), [] as string[]];
  const visit = (name: string): void => {
    if (seen.has(name)) return;
    seen.add(name);
    const { dependsOn = [], networkOf } = services.find((it) => it.name === name)!.spec;
    for (const other of [dependsOn, networkOf ?? []].flat() as string[]) visit(other);
    order.push(name);
  };
  for (const { name } of services) visit(name);
  return order;
}
