import * as z from 'zod';
import type { ProcessStatus } from '../../process-status.ts';
import { defineRoutes } from '../route.ts';

const processStatus: z.ZodType<ProcessStatus> = z.object({
  name: z.string(),
  pid: z.int().nullable().describe('Null between one run and the next'),
  state: z.enum(['starting', 'running', 'hung', 'backoff', 'stopping', 'stopped', 'failed']),
  restarts: z.int(),
  since: z.number().optional().describe('When this run began'),
  lastExit: z.string().optional(),
  error: z.string().optional().describe('Why it cannot save its records, or cannot start'),
});

const checkResult = z.object({
  node: z.string(),
  check: z.enum(['link', 'names', 'reach', 'provision']),
  status: z.enum(['ok', 'failed', 'skipped']),
  layer: z.string().optional().describe('Of a failure: what is at fault'),
  peer: z.string().optional().describe('Of a failed `reach`: the node that was not reached'),
  message: z.string(),
  fix: z.string().optional(),
});
/** One thing that was tried from one node. */
export type CheckResult = z.output<typeof checkResult>;

export const healthRoutes = defineRoutes({
  'GET /v1/processes': {
    role: 'viewer',
    summary: "The control plane's processes",
    input: z.object({}),
    output: z.object({ items: z.array(processStatus) }),
  },
  'POST /v1/doctor': {
    role: 'admin',
    summary: 'Try names, paths between nodes and provisions now, from one node or from all',
    input: z.object({ node: z.string().optional() }),
    output: z.object({ items: z.array(checkResult) }),
  },
});
