import { assign, setup } from 'xstate';

const FIRST_BACKOFF = 100;
const LONGEST_BACKOFF = 30_000;
/** A process that has run this long starts its backoff afresh. */
const STEADY = 10_000;
const GRACE = 5000;

export type ProcessEvent = { type: 'ready' | 'hung' | 'stop' } | { type: 'exited'; hopeless: boolean };

/** The life of one supervised process. Its actions are provided by `Child`. */
export const processMachine = setup({
  types: { context: {} as { restarts: number; failures: number }, events: {} as ProcessEvent },
  actions: {
    spawn: () => undefined,
    terminate: () => undefined,
    kill: () => undefined,
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    countRestart: assign({ restarts: ({ context }) => context.restarts + 1 }),
    forgive: assign({ failures: 0 }),
  },
  guards: { hopeless: ({ event }) => event.type === 'exited' && event.hopeless },
  delays: {
    backoff: ({ context }) => Math.min(FIRST_BACKOFF * 2 ** (context.failures - 1), LONGEST_BACKOFF),
    steady: STEADY,
    grace: GRACE,
  },
}).createMachine({
  id: 'process',
  context: { restarts: 0, failures: 0 },
  initial: 'starting',
  on: {
    exited: [
      { guard: 'hopeless', target: '.failed' },
      { target: '.backoff', actions: 'countFailure' },
    ],
  },
  states: {
    starting: { entry: 'spawn', on: { ready: 'running', hung: 'hung', stop: 'stopping' } },
    running: { after: { steady: { actions: 'forgive' } }, on: { hung: 'hung', stop: 'stopping' } },
    hung: { entry: 'kill', on: { stop: 'stopping' } },
    backoff: { after: { backoff: { target: 'starting', actions: 'countRestart' } }, on: { stop: 'stopped' } },
    stopping: { entry: 'terminate', after: { grace: { actions: 'kill' } }, on: { exited: 'stopped' } },
    stopped: { type: 'final' },
    failed: { type: 'final' },
  },
});
