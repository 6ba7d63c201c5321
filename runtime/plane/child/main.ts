// A supervised process. It loads the one bundle that it needs, and logs through its supervisor.
import { codeOf, isFailure, messageOf } from '../../../resources/failure.ts';
import { lockState } from '../../platform/lock.ts';
import { type Log, logTo } from '../../platform/log/entry.ts';
import { redactText } from '../../platform/log/redact.ts';
import type { FromChild, Orders, Running, ToChild } from '../../protocol/supervision.ts';

/** For a predecessor that is still on its way out. */
const LOCK_TIMEOUT = 5000;

export function runChild(): void {
  let running: Running | undefined;
  let stopping = false;
  const stop = async (): Promise<void> => {
    if (stopping) return;
    stopping = true;
    await running?.stop();
    process.exit(0);
  };
  process.on('disconnect', () => process.exit(1));
  process.on('SIGTERM', () => void stop());
  // A terminal signals the whole group, and the supervisor decides what follows.
  process.on('SIGINT', () => undefined).on('SIGHUP', () => undefined);
  process.on('uncaughtException', fail);
  process.on('message', (message: ToChild) => {
    if (message.type === 'ping') return tell({ type: 'pong', stats: running?.stats?.() });
    if (message.type === 'task') return void import('../tasks/main.ts').then(({ answer }) => answer(message), fail);
    const log = logTo((entry) => tell({ type: 'log', entry }), { process: message.orders.name });
    start(message.orders, log).then((started) => {
      running = started;
      tell({ type: 'ready' });
    }, fail);
  });
}

async function start({ name, store, state, bind, listen, controllers }: Orders, log: Log): Promise<Running> {
  for (const writer of controllers.length > 0 ? controllers : [name]) await lockState(state, writer, LOCK_TIMEOUT);
  if (name === 'store') return (await import('../store/main.ts')).runStore({ store, state }, log);
  if (name === 'link') return (await import('../link/main.ts')).runLink({ state, bind, listen }, log);
  const { runControllers } = await import('../reconcile/main.ts');
  const running = await runControllers(controllers, { state, listen }, log);
  return { stop: () => running.stop(), stats: () => ({ stages: running.stats() }) };
}

function fail(error: unknown): void {
  const explained = isFailure(error);
  const message = redactText((!explained && error instanceof Error && error.stack) || messageOf(error));
  const hopeless = ['NEWER_FORMAT', 'SUPERSEDED'].includes(codeOf(error) ?? '');
  tell({ type: 'failed', message, fix: explained ? error.fix : undefined, explained, hopeless }, () => process.exit(2));
}

function tell(message: FromChild, sent = (): void => undefined): void {
  process.send?.(message, sent);
}

if (require.main === module) runChild();
