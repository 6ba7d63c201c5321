import * as z from 'zod';
import type { Rescued } from '../../link/host-calls.ts';
import type { Token } from '../../link/token.ts';
import { defineRoutes } from '../route.ts';

const node = z.string();

const token: z.ZodType<Token> = z.object({
  link: z.string().describe('Where the machine dials, as https://host:port'),
  pin: z.string().describe("SHA-256 of the link's public key, in base64"),
  mesh: z.string(),
  node,
  secret: z.string(),
  expires: z.number().describe('Milliseconds since 1970'),
});

const departure = z.discriminatedUnion('step', [
  z.object({ step: z.literal('asked') }),
  z.object({ step: z.literal('held'), holds: z.array(z.string()).describe('What waits to be confirmed') }),
  z.object({ step: z.literal('removing'), assignments: z.array(z.string()), disconnected: z.boolean() }),
  z.object({ step: z.literal('restoring'), disconnected: z.boolean() }),
  z.object({ step: z.literal('retrying'), cause: z.string().describe('Why its host could not leave') }),
  z.object({ step: z.literal('left'), reached: z.boolean().describe('If not, the machine keeps all that it had') }),
]);
export type Departure = z.output<typeof departure>;

const rescued: z.ZodType<Rescued> = z.object({
  node,
  declared: z.boolean().describe('Whether the host has its declaration again'),
  cause: z.string().optional().describe('Why it is not linked'),
  ready: z.int(),
  shapes: z.int(),
});

const failingPackage = z.object({
  id: z.string(),
  failures: z.int(),
  message: z.string().optional(),
  fix: z.string().optional(),
});
export type FailingPackage = z.output<typeof failingPackage>;

export const nodeRoutes = defineRoutes({
  'POST /v1/nodes/{node}/tokens': {
    role: 'admin',
    summary: 'Make a token that lets one machine join as this node, once, within an hour',
    input: z.object({ node, replace: z.boolean().default(false).describe('Re-key a node that has joined') }),
    output: token,
  },
  'POST /v1/nodes/{node}/leave': {
    role: 'admin',
    mode: 'stream',
    summary: 'Take a node out of the mesh, and tell each step. It goes on if the caller hangs up',
    input: z.object({ node, force: z.boolean().default(false).describe('Do not wait for the machine') }),
    output: departure,
  },
  'POST /v1/nodes/{node}/rescue': {
    role: 'admin',
    summary: "Have a node's host discard its local state and get its declaration afresh",
    input: z.object({ node }),
    output: rescued,
  },
  'GET /v1/nodes/{node}/setup': {
    role: 'viewer',
    summary: 'Whether a machine has joined as this node, and which of its packages fail to install',
    input: z.object({ node }),
    output: z.object({ joined: z.boolean(), failingPackages: z.array(failingPackage) }),
  },
});
