// What is said of a mesh and of the things in it.
import { z } from 'zod';
import { KINDS } from '../../../resources/kinds/index.ts';

const strings = z.array(z.string());
const time = z.number().describe('Milliseconds since 1970');
export const labels = z.record(z.string(), z.string());

export const subjectKind = z.enum([...KINDS, 'Instance']).meta({ id: 'Kind' });
export const subject = z.object({ kind: subjectKind, name: z.string() });

export const condition = z
  .object({
    type: z.string(),
    status: z.enum(['True', 'False', 'Unknown']),
    reason: z.string(),
    message: z.string(),
    fix: z.string().optional().describe('The way out. Without one, it is expected to pass by itself'),
    at: z
      .object({
        kind: z.enum(KINDS),
        name: z.string(),
        path: z.array(z.union([z.string(), z.number()])),
        file: z.string().optional(),
        line: z.number().optional(),
        column: z.number().optional(),
      })
      .optional()
      .describe('The field at fault'),
    waitsFor: z.object({ type: z.string(), key: z.string() }).optional(),
    shape: z.object({ node: z.string(), id: z.string() }).optional(),
    detail: strings.optional().describe('Last log lines, or a diff'),
    observedGeneration: z.number().optional(),
    lastTransitionTime: z.string().optional(),
  })
  .meta({ id: 'Condition' });

export const position = z.object({ file: z.string(), line: z.number(), column: z.number() }).meta({ id: 'Position' });

export const gravity = z
  .enum(['blocked', 'fault', 'progress'])
  .describe('blocked: only the operator can help. fault: wrong, and tried again. progress: on its way');

export const impact = z
  .object({ apps: strings, consumers: strings, names: strings })
  .describe('What may be down because of one cause');

export const trouble = z
  .object({
    chain: z
      .array(z.object({ record: z.string(), condition }))
      .describe('From the symptom to the cause. `record` is `type/key`, or the part of the control plane that speaks'),
    cause: condition,
    gravity,
    position: position.optional(),
    node: z.string().optional().describe('The node that the cause is on'),
    away: z.boolean().optional().describe('The cause is that this node has not joined, or is disconnected'),
    unknownSince: time.optional().describe('Since when what it holds up cannot be seen. That may be well, or down'),
    impact: impact.optional(),
  })
  .meta({ id: 'Trouble', description: 'Why something is not ready' });

export const finding = z
  .object({
    trouble,
    affects: strings.describe('As `kind/name`'),
    likewise: strings.describe('Further nodes on which the same is wrong'),
  })
  .meta({ id: 'Finding', description: 'One cause, with all that it holds up' });

export const findingList = z
  .object({
    items: z.array(finding).describe('The gravest first'),
    total: z.int(),
    alsoAffected: strings.describe('What those that are left out of `items` hold up'),
  })
  .meta({ id: 'FindingList' });

export const plane = z
  .object({
    running: z.boolean(),
    late: strings.describe('The processes that have not finished with the last edit'),
    faults: z.array(condition),
  })
  .meta({ id: 'Plane', description: 'How far the records can be believed' });

const cells = z.record(z.string(), z.string()).describe('By title, in order. Empty where there is no value');

export const row = subject
  .extend({
    labels,
    file: z.string().optional(),
    ready: condition,
    gravity: gravity.optional(),
    columns: cells,
    wideColumns: cells,
  })
  .meta({ id: 'Row', description: 'A resource in a list' });

export const manifest = z
  .object({
    apiVersion: z.string(),
    kind: subjectKind,
    metadata: z.object({
      name: z.string(),
      labels,
      generation: z.number().optional(),
      deletionTimestamp: z.string().optional(),
    }),
    spec: z.unknown().describe('As it was written. `mesh schema` has its schema'),
    status: z.looseObject({ observedGeneration: z.number().optional(), conditions: z.array(condition) }),
  })
  .meta({ id: 'Manifest', description: 'A resource with its status, whose other fields depend on its kind' });

export const event = z
  .object({ at: time, record: z.string(), reason: z.string(), message: z.string(), warning: z.boolean().optional() })
  .meta({ id: 'Event' });

export const held = z
  .object({
    id: z.string(),
    message: z.string(),
    detail: strings,
    summary: z.string().optional().describe('What `describe` says of it, which many may have in common'),
  })
  .meta({ id: 'Hold', description: 'A change that waits to be confirmed' });

export const standing = z.enum(['ready', 'suspended', 'unknown', 'not ready']);

export const leftCopy = z
  .object({ id: z.string(), node: z.string(), folders: z.string(), sizeAndAge: z.string() })
  .describe('Data that nothing uses any more');

export const overview = z
  .object({
    plane,
    name: z.string().optional(),
    well: z.boolean().describe('Nothing is unready or unknown, and no job fails'),
    faults: findingList,
    failingJobs: findingList,
    underWay: findingList,
    warnings: findingList,
    kinds: z.array(
      z.object({
        kind: subjectKind,
        plural: z.string(),
        names: z.record(standing, strings),
        rows: z.array(row).describe('All, if they are few enough. Otherwise some that are not ready, faults first'),
        unready: strings.describe('Those of `rows` that are not ready, faults first'),
      }),
    ),
    names: z.array(z.object({ internal: z.string(), from: z.string(), others: strings })),
    nameCount: z.int(),
    leftBehind: z.array(leftCopy),
  })
  .meta({ id: 'Overview' });

export const verdict = z
  .object({
    findings: findingList.describe('What stands in the way. None, once the goal is reached'),
    blocked: z.boolean().describe('Waiting longer cannot help'),
    subjects: z.array(subject.extend({ suspended: z.boolean(), partly: z.boolean().describe('Only where connected') })),
    skipped: strings.describe('Nodes that were left out, as not connected'),
  })
  .meta({ id: 'Verdict' });

export const graph = z
  .object({
    name: z.string(),
    boxes: z.array(
      z.object({
        id: z.string(),
        label: z.string(),
        group: z.string().optional(),
        look: z.enum(['round', 'troubled']).optional(),
      }),
    ),
    arrows: z.array(z.object({ from: z.string(), to: z.string(), label: z.string() })),
  })
  .meta({ id: 'Graph' });

export type SubjectKind = z.infer<typeof subjectKind>;
/** What an operator asks about: a resource, an instance, or a seat or route that has no file of its own. */
export type Subject = z.infer<typeof subject>;
export type Gravity = z.infer<typeof gravity>;
export type Impact = z.infer<typeof impact>;
export type Trouble = z.infer<typeof trouble>;
export type Finding = z.infer<typeof finding>;
export type FindingList = z.infer<typeof findingList>;
export type Plane = z.infer<typeof plane>;
export type Row = z.infer<typeof row>;
export type Manifest = z.infer<typeof manifest>;
export type Event = z.infer<typeof event>;
export type Held = z.infer<typeof held>;
export type Standing = z.infer<typeof standing>;
export type LeftCopy = z.infer<typeof leftCopy>;
export type Overview = z.infer<typeof overview>;
export type Verdict = z.infer<typeof verdict>;
export type Graph = z.infer<typeof graph>;
