import { Failure } from '../../../../resources/failure.ts';
import type { Draft } from '../draft.ts';
import { lineOf } from '../notes.ts';
import { type Files, render } from '../render.ts';
import { check, listing, write } from '../write.ts';
import { adoptCompose } from './adopt.ts';
import { openProject, type Source } from './source.ts';

export interface ComposeOptions extends Source {
  adopt?: boolean;
  timeout?: string;
  yes?: boolean;
}

/** The differences that no line of a file causes. */
const ALWAYS = `Unlike under Compose:
  A container that ends is started again, unless it has \`once\`.
  One without data or published ports runs beside its successor for a moment, unless it has \`singleton\`.
  \`dependsOn\` waits for a health check wherever there is one. A check without times runs every 10s, and may take 5s.
  A container with a \`user\` owns the data that it can write to, whoever has that path in the image.
  A lone container cannot look its own name up, unless it is on a network of the module.`;

export async function importCompose(paths: string[], options: ComposeOptions): Promise<void> {
  if (options.adopt) return adoptCompose(paths, { ...options, timeout: options.timeout ?? '2m' });
  if (options.timeout !== undefined)
    throw new Failure('--timeout has no effect without --adopt.', 'Leave it out, or add --adopt.');
  const { draft, files } = await planCompose(paths, options, process.env);
  const { name, notes, destination } = draft;
  await check(draft, files);
  write(destination.folder, files);
  process.stdout.write(`Wrote ${name} for ${destination.node}:\n${listing(destination.folder, files)}${notes}`);
  const next =
    notes.of('blocks').length > 0
      ? `${name} is suspended. See to what is needed, then take \`suspend\` out of assignments/${name}.yaml.`
      : `It starts as soon as a mesh runs on this store. \`mesh wait assignment/${name}\` follows that.`;
  process.stderr.write(`\n${ALWAYS}\n\n${next}\n`);
}

/** Reads, and writes nothing. */
export async function planCompose(
  paths: string[],
  options: ComposeOptions,
  shell: Record<string, string | undefined>,
): Promise<{ draft: Draft; files: Files }> {
  const draft = await openProject(paths, options, shell).draft(options);
  const needed = draft.notes.of('blocks').map((note) => `\n${lineOf(note)}`);
  const suspension = needed.length > 0 ? `Take this out once these are seen to:${needed.join('')}` : undefined;
  return { draft, files: await render(draft, suspension) };
}
