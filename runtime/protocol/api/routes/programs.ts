// What runs on a node, with its output passed through as it comes.
import * as z from 'zod';
import { defineRoutes } from '../route.ts';

const target = { assignment: z.string(), node: z.string().optional().describe('Needed where it is on several') };
const part = z.string().describe('A container, a job, `daemon`, or the seat whose service it runs');
const reading = {
  follow: z.boolean().default(false),
  tail: z.int().nonnegative().optional().describe('Start this many lines from the end'),
};
const action = z.object({
  ...target,
  name: z.string().optional().describe('Default: the only one'),
  args: z.array(z.string()).default([]),
});
const exited = z.object({ exitCode: z.int() });

export const programRoutes = defineRoutes({
  'GET /v1/assignments/{assignment}/log-sources': {
    role: 'operator',
    summary: 'The logs that an assignment has, on each of its nodes',
    input: z.object({
      assignment: z.string(),
      node: z.string().optional(),
      part: part.optional().describe('Default: all that keeps running, or else the jobs'),
    }),
    output: z.object({ items: z.array(z.object({ node: z.string(), part })) }),
  },
  'GET /v1/assignments/{assignment}/logs': {
    role: 'operator',
    mode: 'duplex',
    summary: 'Read one log of an assignment',
    input: z.object({ ...target, part, ...reading }),
    output: exited,
  },
  'GET /v1/nodes/{node}/logs': {
    role: 'operator',
    mode: 'duplex',
    summary: "Read the log of a node's host",
    input: z.object({ node: z.string(), ...reading }),
    output: exited,
  },
  'POST /v1/assignments/{assignment}/run': {
    role: 'operator',
    mode: 'duplex',
    summary: 'Run a job now',
    input: action,
    output: exited,
  },
  'POST /v1/assignments/{assignment}/call': {
    role: 'admin',
    mode: 'duplex',
    summary: 'Run a capability, with arguments and stdin',
    input: action,
    output: exited,
  },
  'POST /v1/assignments/{assignment}/exec': {
    role: 'admin',
    mode: 'duplex',
    summary: 'Run a command in a container. A notice of {columns, rows} resizes its terminal',
    input: z.object({
      ...target,
      container: z.string().optional().describe('Default: the only one'),
      command: z.array(z.string()).min(1),
      user: z.string().optional(),
      tty: z.boolean().default(false),
      columns: z.int().nonnegative().optional(),
      rows: z.int().nonnegative().optional(),
    }),
    output: exited,
  },
});
