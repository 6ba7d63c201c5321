import { assign, type CallbackActorLogic, fromCallback, setup } from 'xstate';
import { HEARTBEAT } from '../../resources/link.ts';

export type LinkEvent =
  | { type: 'opened' }
  | { type: 'welcomed' }
  | { type: 'ping' }
  | { type: 'lost'; cause: string; revoked?: boolean }
  | { type: 'redial' };

export interface LinkContext {
  /** Dials since the link was last up. */
  attempts: number;
  cause?: string;
  revoked?: boolean;
}

export type Connection = CallbackActorLogic<LinkEvent, { attempts: number }>;

const GREETING = 15_000;
const REVOKED = 300_000;

/** Soon after a short outage, and never in step with a thousand others. */
export function redialPause({ attempts, revoked }: LinkContext, random = Math.random()): number {
  const longest = revoked ? REVOKED : Math.min(attempts < 60 ? 3000 : 15_000, 250 * 2 ** attempts);
  return longest * (0.25 + 0.75 * random);
}

/** The host's link. `connection` is one WebSocket, which lasts as long as the state `connected`. */
export const linkMachine = setup({
  types: { context: {} as LinkContext, events: {} as LinkEvent },
  actors: { connection: fromCallback(() => undefined) as Connection },
  delays: { greeting: GREETING, silence: 3 * HEARTBEAT, backoff: ({ context }) => redialPause(context) },
  actions: {
    noteLoss: assign(({ event }) =>
      event.type === 'lost' ? event : { cause: 'it did not answer in time', revoked: false },
    ),
    countAttempt: assign({ attempts: ({ context }) => context.attempts + 1 }),
    noteLinked: assign({ attempts: 0, cause: undefined, revoked: false }),
  },
}).createMachine({
  id: 'link',
  context: { attempts: 0 },
  initial: 'connected',
  states: {
    connected: {
      invoke: { src: 'connection', input: ({ context }) => ({ attempts: context.attempts }) },
      on: { lost: { target: 'waiting', actions: 'noteLoss' }, redial: { target: 'connected', reenter: true } },
      initial: 'dialling',
      states: {
        dialling: {
          entry: 'countAttempt',
          on: { opened: 'greeting' },
          after: { greeting: { target: '#link.waiting', actions: 'noteLoss' } },
        },
        greeting: {
          on: { welcomed: { target: 'linked', actions: 'noteLinked' } },
          after: { greeting: { target: '#link.waiting', actions: 'noteLoss' } },
        },
        linked: {
          on: { ping: { target: 'linked', reenter: true } },
          after: { silence: { target: '#link.waiting', actions: 'noteLoss' } },
        },
      },
    },
    waiting: { after: { backoff: 'connected' }, on: { redial: 'connected' } },
  },
});
