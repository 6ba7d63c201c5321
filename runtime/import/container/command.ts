import { createInterface } from 'node:readline/promises';
import { Failure } from '../../../resources/failure.ts';
import { duration } from '../../../resources/kinds/quantities.ts';
import type { Where } from '../../cli/command.ts';
import { callNode } from '../../control/control.ts';
import { lockState } from '../../control/lock.ts';
import type { Survey } from '../../host/hand-over.ts';
import { requireIdentity } from '../../keys/identity.ts';
import { type Location, locate, storeOf } from '../../store/locate.ts';
import { Destination } from '../destination.ts';
import { type Draft, labelOf } from '../draft.ts';
import { assignmentText, render } from '../render.ts';
import { check, listing, requireRoom, unitsOf, write } from '../write.ts';
import { CutOver, type Journal, unfinished } from './cut-over.ts';
import type { Inspected } from './inspected.ts';
import { planContainer } from './plan.ts';

export interface ContainerOptions extends Where {
  out?: string;
  name?: string;
  timeout: string;
  yes?: boolean;
}

export async function importContainer(target: string, options: ContainerOptions): Promise<void> {
  const [, node, container] = /^([^/]+)\/(\w[\w.-]*)$/.exec(target) ?? [];
  if (!node || !container) throw new Failure(`"${target}" is not NODE/NAME.`, 'Write it as ace/wiki.');
  const timeout = duration.safeParse(options.timeout).data;
  if (timeout === undefined) throw new Failure(`"${options.timeout}" is not a duration.`, 'Write it as 30s or 5m.');
  const { store, state } = locate(options);
  const location = { store: storeOf(state) ?? store, state };
  requireIdentity(location.state);
  const inspected = await callNode<Inspected>(location.state, node, 'inspect', { container });
  const old = oldOf(inspected);
  const release = await lockState(location.state, 'import');
  try {
    const earlier = options.out === undefined ? unfinished(location.state, node, old.name) : undefined;
    if (earlier) return await resume(location, earlier, timeout, options);
    const survey = await callNode<Survey>(location.state, node, 'handOver', { step: 'survey', container: old.id });
    const destination = new Destination({ ...location, out: options.out }, node);
    const name = destination.nameFor(options.name, labelOf(old.name, 'app'));
    const draft = planContainer(name, destination, inspected, survey);
    const commands = `${survey.runtime} update --restart=no ${old.name}; ${survey.runtime} stop ${old.name}`;
    const suspension = `Take this out only once ${old.name} is stopped for good, as both use the same data:\n${commands}`;
    const files = await render(draft, suspension);
    await check(draft, files);
    if (options.out !== undefined) {
      write(destination.folder, files);
      process.stdout.write(`Wrote ${name} for ${node}:\n${listing(destination.folder, files)}${draft.notes}`);
      process.stderr.write(
        `\n${old.name} was not touched, and ${name} is suspended. Its assignment says how to go on.\n`,
      );
      return;
    }
    announce(draft, old, listing(destination.folder, files));
    if (!options.yes) await confirm();
    requireRoom(destination.folder, files);
    const texts = { suspended: assignmentText(draft, suspension), active: assignmentText(draft) };
    const journal: Journal = { format: 1, name, node, old, units: unitsOf(files), ...texts, phase: 'preparing' };
    await new CutOver({ ...location, store: destination.folder }, journal).run(timeout, files);
    report(journal);
  } finally {
    release();
  }
}

function oldOf({ container: { Id, Name, State, HostConfig } }: Inspected): Journal['old'] {
  const { Name: policy, MaximumRetryCount: retries } = HostConfig.RestartPolicy ?? {};
  const restart = (policy || 'no') + (policy === 'on-failure' && retries ? `:${retries}` : '');
  return { id: Id, name: Name.replace(/^\//, ''), restart, running: ['running', 'restarting'].includes(State.Status) };
}

function announce({ name, notes, destination: { node } }: Draft, old: Journal['old'], files: string): void {
  if (notes.of('blocks').length > 0) {
    const fix = 'See to what is needed, or import with --out DIR and switch over by hand.';
    throw new Failure(`${old.name} cannot be taken over as it is. Nothing was changed.\n${notes}`, fix, 1);
  }
  process.stderr.write(
    `This writes:\n${files}It then stops ${old.name} on ${node}, keeps it from restarting, and starts ${name} on the ` +
      `same data.\nThe service is down in between. If ${name} fails, ${old.name} is brought back as it was.\n${notes}\n`,
  );
}

async function resume(location: Location, journal: Journal, timeout: number, { yes }: ContainerOptions): Promise<void> {
  const plan = journal.phase === 'switching' ? 'finishes it, or undoes it if the new container fails' : 'undoes it';
  process.stderr.write(`An earlier import of ${journal.old.name} was cut short. This ${plan}.\n`);
  if (!yes) await confirm();
  await new CutOver(location, journal).run(timeout);
  report(journal);
}

function report({ name, node, old }: Journal): void {
  process.stdout.write(
    `assignment/${name} runs on ${node}. ${old.name} is kept, stopped: do not start it beside ${name}.\n`,
  );
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure('Nothing was changed: there is no terminal to ask on.', 'Add --yes to go ahead.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Go ahead? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('Nothing was changed.', undefined, 1);
}
