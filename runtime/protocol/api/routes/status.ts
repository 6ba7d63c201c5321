import { z } from 'zod';
import { description, recordDescription } from '../description.ts';
import { defineRoutes } from '../route.ts';
import * as status from '../status.ts';

const { event, graph, held, manifest, overview, plane, row, subjectKind } = status;

const words = z.array(z.string()).describe('As on the command line: `KIND`, `KIND NAME…`, `KIND/NAME…` or `NAME…`');
const selector = z.string().optional().describe('Only those with these labels: a=b, a!=b, a, !a, a in (b,c)');
const asked = z.array(z.object({ kind: subjectKind, name: z.string().optional() })).describe('What `subject` means');
const listing = z.object({ subject: words.min(1), selector });
const eventFilter = {
  since: z.number().default(0).describe('Milliseconds since 1970'),
  warnings: z.boolean().default(false).describe('Only warnings'),
  limit: z.number().min(1).default(100).describe('At most this many of the past'),
};

export const statusRoutes = defineRoutes({
  'GET /v1/plane': {
    role: 'viewer',
    summary: 'Whether the control plane runs, and has finished with the last edit',
    input: z.object({}),
    output: plane,
  },
  'GET /v1/overview': {
    role: 'viewer',
    summary: 'The whole mesh, trouble first',
    input: z.object({ limit: z.int().min(1).default(50).describe('Of each list of findings, rows and names') }),
    output: overview,
  },
  'GET /v1/resources': {
    role: 'viewer',
    summary: 'Resources or instances, a row each',
    input: listing,
    output: z.object({ plane, asked, items: z.array(row) }),
  },
  'GET /v1/manifests': {
    role: 'viewer',
    summary: 'Resources as they were written, with their status',
    input: listing,
    output: z.object({ plane, asked, items: z.array(manifest) }),
  },
  'GET /v1/descriptions': {
    role: 'viewer',
    summary: 'All that is known of some resources: causes, facts, conditions and events',
    input: z.object({ subject: words.min(1) }),
    output: z.object({ plane, asked, items: z.array(description) }),
  },
  'GET /v1/events': {
    role: 'viewer',
    summary: 'What has happened lately, oldest first',
    input: z.object({ subject: words.default([]), ...eventFilter }),
    output: z.object({ plane, items: z.array(event) }),
  },
  'GET /v1/graph': {
    role: 'viewer',
    summary: 'Instances by node, with what each uses and the names that lead to it',
    input: z.object({}),
    output: z.object({ plane, graph }),
  },
  'GET /v1/names': {
    role: 'viewer',
    summary: 'The names of all that exists of a kind',
    input: z.object({ kind: subjectKind }),
    output: z.object({ names: z.array(z.string()) }),
  },
  'GET /v1/action-names': {
    role: 'viewer',
    summary: 'Every job or capability, as ASSIGNMENT/NAME',
    input: z.object({ sort: z.enum(['jobs', 'capabilities']) }),
    output: z.object({ names: z.array(z.string()) }),
  },
  'GET /v1/holds': {
    role: 'viewer',
    summary: 'The changes that wait to be confirmed, once the controllers have seen every edit saved so far',
    input: z.object({}),
    output: z.object({ items: z.array(held) }),
  },
  'POST /v1/holds/{id}/confirm': {
    role: 'admin',
    summary: 'Let a held change go ahead',
    input: z.object({ id: z.string() }),
    output: z.object({ at: z.number() }),
  },
  'GET /v1/records': {
    role: 'admin',
    summary: "A controller's records, without their secrets",
    input: z.object({ type: z.string(), key: z.array(z.string()).default([]).describe('Default: all') }),
    output: z.object({ items: z.array(recordDescription) }),
  },
  'GET /v1/declaration': {
    role: 'admin',
    summary: "What a node is told to run, with its files' text and without its secrets",
    input: z.object({ node: z.string() }),
    output: z.object({
      plane,
      declaration: z.looseObject({ shapes: z.array(z.looseObject({ id: z.string(), type: z.string() })) }),
    }),
  },
  'GET /v1/watch': {
    role: 'viewer',
    summary: 'What there is now, and then each change',
    mode: 'stream',
    input: z.object({
      topic: z
        .enum(['resources', 'manifests', 'events', 'overview', 'ready', 'deleted'])
        .describe('`ready` and `deleted` follow the subjects until they are, and end with a verdict'),
      subject: words.default([]),
      selector,
      ...eventFilter,
      timeout: z
        .number()
        .min(0)
        .max(2 ** 31)
        .default(30_000)
        .describe('Milliseconds until the verdict'),
      skipDisconnected: z.boolean().default(false).describe('Leave what is unknown out of the verdict'),
      resumed: z.boolean().default(false).describe('It goes on from a stream that broke: a name may be gone by now'),
    }),
    output: z.discriminatedUnion('type', [
      z.object({ type: z.literal('start'), plane: plane.optional(), asked }),
      z.object({
        type: z.literal('changes'),
        whole: z.boolean().describe('These are all that there are'),
        rows: z.array(row),
        manifests: z.array(manifest),
        gone: z.array(status.subject),
      }),
      z.object({ type: z.literal('events'), items: z.array(event) }),
      z.object({ type: z.literal('overview'), overview }),
      z.object({ type: z.literal('progress'), findings: status.findingList }),
      z.object({ type: z.literal('verdict'), verdict: status.verdict }),
    ]),
  },
});
