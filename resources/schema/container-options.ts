// A container's fields that go to the runtime as they are written. None has a default, so that leaving one out changes
// no container.
import * as z from 'zod';
import { fields, flag, matching, scalar, text, whole } from './fields.ts';
import { size } from './quantities.ts';
import { domain, ip } from './words.ts';

const unlimited = scalar('-1', 'Write -1 for no limit.', (typed) => (typed === '-1' ? -1 : undefined));
const host = z.literal('host').optional();
const word = (what: string, example: string): z.ZodType<string> =>
  matching(what, `Write one such as ${example}.`, /^[a-zA-Z0-9][\w./:-]{0,127}$/);

export const containerOptions = {
  dns: z.array(ip).optional().describe("DNS servers to use in place of the node's. Mesh names then do not resolve."),
  dnsSearch: z
    .array(z.union([z.literal('.'), domain]))
    .optional()
    .describe('Search domains, tried after a name without dots.'),
  dnsOptions: z.array(word('a resolver option', 'ndots:2')).optional().describe('Options for its resolv.conf.'),
  domainname: domain
    .optional()
    .describe(
      "The container's domain name. Podman has no such setting, so a node with Podman refuses the " + 'container.',
    ),
  macAddress: matching('a MAC address', 'Write it as 02:42:ac:11:00:02.', /^[0-9a-f]{2}(:[0-9a-f]{2}){5}$/i)
    .optional()
    .describe('Its MAC address on its first network.'),
  pidsLimit: scalar('a number of processes', 'Write a whole number above 0, or -1 for no limit.', (typed) =>
    /^(-1|[1-9]\d{0,6})$/.test(typed) ? Number(typed) : undefined,
  )
    .optional()
    .describe('How many processes and threads it may have, or -1 for any number.'),
  memorySwap: z
    .union([size, unlimited])
    .optional()
    .describe('Its limit of memory and swap together, or -1. Needs `memory`.'),
  memoryReservation: size.optional().describe('A soft memory limit, which applies when the machine runs short.'),
  memorySwappiness: whole('a percentage', 0, 100).optional().describe('How readily its memory is swapped out.'),
  cpuShares: whole('a weight', 2, 262_144)
    .optional()
    .describe('Its share of CPU time when the CPUs are busy, relative to other containers. Default: 1024.'),
  cpuset: matching('a list of CPUs', 'Write one such as 0-3 or 0,2.', /^\d{1,4}([,-]\d{1,4}){0,255}$/)
    .optional()
    .describe('The CPUs that it may run on, such as 0-3.'),
  oomScoreAdj: scalar('an adjustment', 'Write a whole number from -1000 to 1000.', (typed) =>
    /^-?\d{1,4}$/.test(typed) && Math.abs(Number(typed)) <= 1000 ? Number(typed) : undefined,
  )
    .optional()
    .describe('How readily it is killed when the machine runs out of memory.'),
  oomKillDisable: flag.optional().describe('Makes it wait at its memory limit, instead of being killed.'),
  tty: flag.optional().describe('Gives it a terminal.'),
  stdinOpen: flag.optional().describe('Keeps its standard input open.'),
  pid: host.describe("With host, it sees the machine's processes."),
  ipc: z
    .enum(['host', 'private', 'shareable', 'none'])
    .optional()
    .describe('Its IPC namespace, which decides whose shared memory it sees.'),
  uts: host.describe("With host, it has the machine's host name."),
  cgroup: z
    .enum(['host', 'private'])
    .optional()
    .describe("Its cgroup namespace. With host, it sees the machine's control groups."),
  userns: host.describe("With host, the runtime's user namespace remapping is off for it."),
  runtime: word('the name of an OCI runtime', 'nvidia')
    .optional()
    .describe('The OCI runtime that starts it, such as nvidia.'),
  platform: matching('a platform', 'Write one such as linux/amd64.', /^[a-z0-9_]{1,20}(\/[a-z0-9_]{1,20}){0,2}$/)
    .optional()
    .describe("The platform of the image to pull, such as linux/amd64. Default: the node's."),
  deviceCgroupRules: z
    .array(matching('a device rule', 'Write one such as "c 189:* rmw".', /^[abc] (\d+|\*):(\d+|\*) [rwm]{1,3}$/))
    .optional()
    .describe('Kinds of device that it may open, such as "c 189:* rmw".'),
  logging: fields({
    driver: word('a log driver', 'journald').optional().describe("The runtime's log driver. Default: its files."),
    options: z.record(word('an option', 'max-size'), text).optional().describe("The driver's options."),
  })
    .optional()
    .describe('Where its output goes. Default: the last 30 MB are kept in files.'),
};

export const containerOptionNames = Object.keys(containerOptions) as (keyof typeof containerOptions)[];
