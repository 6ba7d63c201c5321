import * as z from 'zod';
import { fields, flag, matching, scalar } from './fields.ts';
import { absolutePath } from './words.ts';

export interface Volume {
  source: string;
  target: string;
  readOnly: boolean;
}

export interface Device {
  source: string;
  target: string;
  permissions: string;
}

const PERMISSIONS = /^[rwm]{1,3}$/;

export const volume: z.ZodType<Volume> = z.union([
  scalar(
    'a mount of a path on the machine',
    'Write /on/machine:/in/container, with :ro to protect it. What Compose calls a named volume goes under `data`.',
    (typed) => {
      const [from, to, option = 'rw', ...rest] = typed.split(':');
      const [source, target] = [pathOf(from), pathOf(to)];
      const valid = source && target && rest.length === 0 && /^r[ow]$/.test(option);
      return valid ? { source, target, readOnly: option === 'ro' } : undefined;
    },
  ),
  fields({
    type: z.literal('bind').optional().describe('Always bind. Data that the mesh keeps goes under `data`.'),
    source: absolutePath.describe('The path on the machine.'),
    target: absolutePath.describe('The path in the container.'),
    readOnly: flag.default(false).describe('Whether the container may only read it.'),
  }).transform(({ source, target, readOnly }) => ({ source, target, readOnly })),
]);

export const device: z.ZodType<Device> = z.union([
  scalar('a device', 'Write /dev/dri, or /dev/on-machine:/dev/in-container:rwm.', (typed) => {
    const parts = typed.split(':');
    const permissions = parts.length > 1 && PERMISSIONS.test(parts.at(-1)!) ? parts.pop()! : 'rwm';
    const [source, target] = [pathOf(parts[0]), pathOf(parts.at(-1))];
    return source && target && parts.length <= 2 ? { source, target, permissions } : undefined;
  }),
  fields({
    source: absolutePath.describe('The device on the machine.'),
    target: absolutePath.optional().describe('Its path in the container. Default: the same.'),
    permissions: matching('a set of permissions', 'Use the letters r, w and m.', PERMISSIONS)
      .default('rwm')
      .describe('Any of r (read), w (write) and m (mknod).'),
  }).transform(({ source, target = source, permissions }) => ({ source, target, permissions })),
]);

const tmpfsMount = matching(
  'a tmpfs mount',
  'Write /path, or /path:size=64m,mode=1777.',
  /^\/[^\p{Cc}:]*(:[\w=,%]+)?$/u,
);

export const tmpfs = z.union([tmpfsMount.transform((one) => [one]), z.array(tmpfsMount)]).prefault([]);

function pathOf(typed: string | undefined): string | undefined {
  return absolutePath.safeParse(typed).data;
}
