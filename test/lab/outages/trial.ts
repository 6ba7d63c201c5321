// Injects one fault, compares what `mesh describe` says with what the users meet, lifts it and waits for recovery.
import { setTimeout as pause } from 'node:timers/promises';
import type { User } from './user.ts';
import type { World } from './world.ts';

export interface Fault {
  name: string;
  /** Gives nothing if there is nothing to lift. */
  inject(world: World): Promise<Standing | void>;
  /** What the first line of trouble must say. */
  cause: RegExp;
  /** `harm`: the users must notice, or the fault was none. Otherwise `describe` must name it though they do not. */
  shows?: 'harm' | 'trouble' | 'warning';
  /** It is among those that every run of the lab suite injects. */
  always?: true;
}

export interface Standing {
  /** Undoes the fault, and never helps the mesh. */
  lift(): Promise<unknown>;
  /** Whether the mesh has ended it by itself. */
  isOver?(): Promise<boolean>;
}

/** Times are in seconds. */
export interface Outcome {
  /** The longest that a user failed for. */
  failed: number;
  /** From the injection until `describe` named the cause, and its words. */
  named?: { after: number; line: string };
  /** All was well again before the fault was lifted. */
  healed: boolean;
  /** From the lifting, or from the injection where it healed, until all was ready and the users content. */
  recovered: number;
}

/** For how long a user may fail while `describe` does not say why. */
const TRUTH = 30_000;
const DEADLINE = 180_000;

/** With `hold`, a fault that does not heal stays until the users have failed for longer than `describe` may lag. */
export async function tryFault(world: World, fault: Fault, { hold }: { hold: boolean }): Promise<Outcome> {
  const { users } = world;
  await untilWell(world, 0);
  for (const user of users) user.longestFailure = 0;
  const { lift, isOver } = (await fault.inject(world)) ?? {};
  const injected = Date.now();
  const judge = judgeOf(world, `the first line of trouble does not match ${fault.cause}`);
  let named: Outcome['named'];
  let healed: boolean;
  try {
    for (; ; await pause(1000)) {
      const seen = await look(world);
      const elapsed = Date.now() - injected;
      const line = seen.well && fault.shows === 'warning' ? seen.warning : seen.trouble;
      const names = fault.cause.test(line);
      if (names) named ??= { after: elapsed / 1000, line };
      judge(seen, names && !seen.well);
      const harmed = users.some((user) => user.longestFailure > 0);
      const shown = !fault.shows || (fault.shows === 'harm' ? harmed : Boolean(named ?? (await isOver?.())));
      const content = shown && areContent(world, injected + (hold ? 5000 : 0));
      const heldLongEnough = hold ? users.some((user) => user.hasFailed(TRUTH + 5000)) : shown;
      healed = content && seen.well && !names;
      if (healed || (lift && names && (content || heldLongEnough))) break;
      if (elapsed > DEADLINE) throw failure(world, `it neither healed nor showed as ${fault.cause}`, seen.text);
    }
  } finally {
    await lift?.();
  }
  const lifted = healed ? injected : Date.now();
  if (!healed) await untilWell(world, lifted);
  const failed = Math.max(...users.map((user) => user.longestFailure)) / 1000;
  return { failed, named, healed, recovered: (Date.now() - lifted) / 1000 };
}

async function untilWell(world: World, since: number): Promise<void> {
  const judge = judgeOf(world, 'all is said to be ready');
  for (const deadline = Date.now() + DEADLINE; ; await pause(1000)) {
    const seen = await look(world);
    if (seen.well && areContent(world, since)) return;
    judge(seen, !seen.well);
    if (Date.now() > deadline) throw failure(world, 'it has not recovered', seen.text);
  }
}

/**
 * Throws where a user had failed for too long when `describe` began, and it did not say why. Where it has stopped saying
 * so, the fault may just have ended, so that counts only once a later round has failed too.
 */
function judgeOf(world: World, complaint: string) {
  let silentSince: number | undefined;
  return ({ asked, text }: Seen, explains: boolean): void => {
    silentSince = explains ? undefined : (silentSince ?? Date.now());
    const isLetDown = ({ failingSince = Infinity, lastFailed }: User) =>
      lastFailed.began > (silentSince ?? Infinity) && Math.min(asked, lastFailed.ended) - failingSince >= TRUTH;
    if (world.users.some(isLetDown)) throw failure(world, complaint, text);
  };
}

function areContent({ users }: World, since: number): boolean {
  return users.every((user) => user.failingSince === undefined && user.lastWrote > since);
}

type Seen = Awaited<ReturnType<typeof look>>;

async function look({ mesh }: World) {
  const asked = Date.now();
  const { stdout, stderr, exitCode } = await mesh.cli('describe', '--check', { reject: false, timeout: 60_000 });
  const text = `${stdout}\n${stderr}`.trim();
  if (exitCode > 1) throw new Error(`mesh describe exited with ${exitCode}:\n${text}`);
  const trouble = /^(?:Trouble|Under way)\n +\S (.*)/m.exec(stdout)?.[1] ?? '';
  const warning = /^Warnings\n +\S (.*)/m.exec(stdout)?.[1] ?? '';
  return { asked, well: exitCode === 0, trouble, warning, text };
}

function failure({ users }: World, what: string, described: string): Error {
  const failing = users.flatMap(({ app, failingSince, lastError }) =>
    failingSince
      ? [`${app.name} has failed for ${Math.round((Date.now() - failingSince) / 1000)} s: ${lastError}`]
      : [],
  );
  return new Error([what, ...failing, described.split('\nNodes\n')[0]].join('\n'));
}
