// What the user sees of a take-over, be it of one container or of a project.
import { createInterface } from 'node:readline/promises';
import { Failure } from '../../../../resources/failure.ts';
import { duration } from '../../../../resources/schema/quantities.ts';
import { locate, lockImports, storeOf } from '../../../plane/main.ts';
import type { Location } from '../../../protocol/location.ts';
import type { Where } from '../../command.ts';
import type { Draft } from '../draft.ts';
import { lineOf } from '../notes.ts';
import { assignmentText, render } from '../render.ts';
import { check, listing, requireRoom, unitsOf, write } from '../write.ts';
import { CutOver, type Journal, type Old, titleOf } from './cut-over.ts';

export interface TakeOverOptions extends Where {
  out?: string;
  timeout: string;
  yes?: boolean;
}

export interface Run {
  location: Location;
  timeout: number;
  yes?: boolean;
  writeOnly: boolean;
}

/** One take-over at a time. */
export async function withMesh(options: TakeOverOptions, work: (run: Run) => Promise<void>): Promise<void> {
  const timeout = duration.safeParse(options.timeout).data;
  if (timeout === undefined) throw new Failure(`"${options.timeout}" is not a duration.`, 'Write it as 30s or 5m.');
  const { store, state } = locate(options);
  const release = await lockImports(state);
  try {
    const location = { store: storeOf(state) ?? store, state };
    await work({ location, timeout, yes: options.yes, writeOnly: options.out !== undefined });
  } finally {
    release();
  }
}

export async function takeOver(
  { location, timeout, yes, writeOnly }: Run,
  draft: Draft,
  subject: { old: Old } | { project: string; containers: Old[] },
  runtime: string,
): Promise<void> {
  const { name, notes, destination } = draft;
  const { node, folder } = destination;
  const title = titleOf(subject);
  const olds = ('old' in subject ? [subject.old] : subject.containers.toReversed()).map((it) => it.name).join(' ');
  const suspension = [
    `Take this out only once ${title} is stopped for good, as both use the same data:`,
    `${runtime} update --restart=no ${olds}; ${runtime} stop ${olds}`,
    ...notes.of('blocks').map(lineOf),
  ].join('\n');
  const files = await render(draft, suspension);
  await check(draft, files);
  if (writeOnly) {
    write(folder, files);
    process.stdout.write(`Wrote ${name} for ${node}:\n${listing(folder, files)}${notes}`);
    process.stderr.write(
      `\n${titleOf(subject, 'The')} was not touched, and ${name} is suspended. Its assignment says how to go on.\n`,
    );
    return;
  }
  if (notes.of('blocks').length > 0) {
    const fix = 'See to what is needed, or import with --out DIR and switch over by hand.';
    throw new Failure(
      `${titleOf(subject, 'The')} cannot be taken over as it is. Nothing was changed.\n${notes}`,
      fix,
      1,
    );
  }
  process.stderr.write(
    `This writes:\n${listing(folder, files)}It then stops ${title} on ${node}, keeps it from restarting, and starts ` +
      `${name} on the same data.\nThe service is down in between. If ${name} fails, ${title} is brought back as it was.\n${notes}\n`,
  );
  if (!yes) await confirm();
  requireRoom(folder, files);
  const texts = { suspended: assignmentText(draft, suspension), active: assignmentText(draft) };
  const journal: Journal = { format: 1, name, node, ...subject, units: unitsOf(files), ...texts, phase: 'preparing' };
  await new CutOver({ ...location, store: folder }, journal).run(timeout, files);
  report(journal);
}

export async function resume({ location, timeout, yes }: Run, journal: Journal): Promise<void> {
  const plan = journal.phase === 'switching' ? 'finishes it, or undoes it if the new container fails' : 'undoes it';
  process.stderr.write(`An earlier import of ${titleOf(journal)} was cut short. This ${plan}.\n`);
  if (!yes) await confirm();
  await new CutOver(location, journal).run(timeout);
  report(journal);
}

function report(journal: Journal): void {
  const { name, node } = journal;
  const title = titleOf(journal, 'The');
  process.stdout.write(
    `assignment/${name} runs on ${node}. ${title} is kept, stopped: do not start it beside ${name}.\n`,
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
