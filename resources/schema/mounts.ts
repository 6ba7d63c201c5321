import * as z from 'zod';
import { fields, flag, matching, scalar } from './fields.ts';
import { absolutePath } from './words.ts';

export interface Volume {
  source: string;
  target: string;
  readOnly: boolean;
  selinux?: 'z' | 'Z';
  propagation?: (typeof PROPAGATIONS)[number];
  createHostPath?: boolean;
}

export interface Device {
  source: string;
  target: string;
  permissions: string;
}

const PROPAGATIONS = ['private', 'rprivate', 'shared', 'rshared', 'slave', 'rslave'] as const;
const PERMISSIONS = /^[rwm]{1,3}$/;

export const volume: z.ZodType<Volume> = z.union([
  scalar(
    'a mount of a path on the machine',
    'Write /on/machine:/in/container, with :ro to protect it. What Compose calls a named volume goes under `data`.',
    (typed) => {
      const [from, to, option = 'rw', ...rest] = typed.split(':');
      const [source, target] = [pathOf(from), pathOf(to)];
      const options = option.split(',');
      const pick = <T extends string>(known: readonly T[]): T | undefined => known.find((it) => options.includes(it));
      const [access, selinux, propagation] = [pick(['ro', 'rw']), pick(['z', 'Z'] as const), pick(PROPAGATIONS)];
      const understood = [access, selinux, propagation].filter(Boolean).length === options.length;
      if (!source || !target || rest.length > 0 || !understood) return undefined;
      return {
        source,
        target,
        readOnly: access === 'ro',
        ...(selinux && { selinux }),
        ...(propagation && { propagation }),
      };
    },
  ),
  fields({
    type: z.literal('bind').optional().describe('Always bind. Data that the mesh keeps goes under `data`.'),
    source: absolutePath.describe('The path on the machine.'),
    target: absolutePath.describe('The path in the container.'),
    readOnly: flag.default(false).describe('Whether the container may only read it.'),
    selinux: z.enum(['z', 'Z']).optional().describe('Labels it for SELinux: z for all containers, Z for this one.'),
    propagation: z.enum(PROPAGATIONS).optional().describe('Whether mounts below it pass in or out, such as rslave.'),
    createHostPath: flag.optional().describe('Makes the folder on the machine if nothing is there.'),
  }).transform(({ type: _type, ...mount }) => mount),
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
