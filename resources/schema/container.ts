import * as z from 'zod';
import { argv } from './argv.ts';
import { containerOptions } from './container-options.ts';
import { containerEnv } from './env.ts';
import { fields, flag, list, map, matching, refuse, scalar, set, text, whole } from './fields.ts';
import { health } from './health.ts';
import { device, tmpfs, volume } from './mounts.ts';
import { duration, size } from './quantities.ts';
import { absolutePath, domain, ip, ipv4, owner, partName, variable } from './words.ts';

const REGISTRY = '[a-zA-Z0-9][a-zA-Z0-9.-]*(:\\d+)?';
const PART = '[a-z0-9][a-z0-9._-]*';
const TAG = '\\w[\\w.-]{0,127}';

export const image = matching(
  'an image reference',
  'Write it as [registry/]name[:tag][@sha256:digest], with the name in lower case.',
  new RegExp(`^(?=.{1,512}$)(${REGISTRY}/)?${PART}(/${PART})*(:${TAG})?(@sha256:[0-9a-f]{64})?$`),
);

const capability = scalar('a Linux capability', 'Write a name such as NET_ADMIN, or ALL.', (typed) =>
  /^[a-z][a-z_]{1,40}$/i.test(typed) ? typed.toUpperCase().replace(/^CAP_/, '') : undefined,
);

const signal = scalar('a signal', 'Write a name such as SIGINT.', (typed) =>
  /^([a-z][a-z0-9+-]{1,14}|[1-9]\d?)$/i.test(typed) ? typed.toUpperCase() : undefined,
);

const sysctl = matching(
  'a kernel setting that a container has to itself',
  'Use one below net. or fs.mqueue., or kernel.sem, kernel.shm* or kernel.msg*. Set any other on the machine.',
  /^(net\.|fs\.mqueue\.|kernel\.(sem|shm|msg|domainname))[\w./-]{0,200}$/,
);

const resourceLimit = matching('the name of a limit', 'Write a name such as nofile or memlock.', /^[a-z]{2,12}$/);
const amount = matching('a limit', 'Write a number, -1 for none, or SOFT:HARD.', /^(-1|\d{1,19})(:(-1|\d{1,19}))?$/);
const group = matching('a group', 'Write its number, or its name in the image.', /^\w[\w.-]{0,31}$/);

const securityOption = matching(
  'a security option',
  'Write one such as no-new-privileges, seccomp=unconfined or apparmor=PROFILE.',
  /^(no-new-privileges([=:](true|false))?|(seccomp|apparmor|label|systempaths)[=:][\w.,:/-]{1,200})$/,
);

const label = matching(
  "a container's label",
  'Use no space or = in it. Labels that start with "mesh." are the mesh\'s own.',
  /^(?!mesh\.)[^\s=\p{Cc}]{1,255}$/u,
);

const hostAddress = scalar('an IP address', 'Write an address such as 192.0.2.7, or host-gateway.', (typed) =>
  typed === 'host-gateway' ? typed : ip.safeParse(typed).data,
).meta({ title: 'IP address or host-gateway' });

const data = fields({
  path: absolutePath.describe('Where it is mounted in the container.'),
  owner: owner.optional().describe('Who owns the directory, such as "1000:1000". Default: as in the image.'),
  noCopy: flag.optional().describe('Starts it empty, instead of with what the image has at that path.'),
  readOnly: flag.default(false).describe('Whether this container may only read it.'),
});

const EXCLUDES = {
  hostNetwork: ['aliases', 'networks', 'networkOf', 'macAddress'],
  networkOf: ['networks', 'hosts', 'hostname', 'domainname', 'macAddress', 'dns', 'dnsSearch', 'dnsOptions'],
  once: ['singleton', 'restartUnhealthy'],
  uts: ['hostname'],
} as const;

export const container = fields({
  image: image.optional().describe('The image to run. Give this or `build`.'),
  build: partName.optional().describe('The name of a folder under images/ with a Dockerfile.'),
  command: argv.optional().describe("Replaces the image's command. A string is split into words, with no shell."),
  entrypoint: argv.optional().describe("Replaces the image's entrypoint."),
  user: owner.optional().describe('The user, or user:group, that it runs as.'),
  workingDir: absolutePath.optional().describe('The folder that its command starts in.'),
  init: flag.default(false).describe('Runs a small init that forwards signals and reaps children.'),
  env: containerEnv
    .optional()
    .describe(
      "Its environment: a list of the module's variable names, or a map from its own names to text, `{from: " +
        "VARIABLE}` or `{template: TEXT}`. Default: all of the module's variables.",
    ),
  data: map(partName, data).describe(
    "Persistent directories by name, like Compose's named volumes. They stay until `mesh purge`.",
  ),
  volumes: list(volume).describe(
    'Bind mounts, as /on/machine:/in/container[:OPTIONS] or as fields. The options, with commas between, ' +
      'are `ro`, `z` or `Z` for SELinux, and a propagation such as `rslave`.',
  ),
  devices: list(device).describe('Devices of the machine to pass in.'),
  gpus: z
    .union([z.literal('all'), whole('"all" or a number of GPUs', 1, 64)])
    .optional()
    .describe('How many GPUs it gets, or all.'),
  health: health
    .optional()
    .describe(
      'Its health check, which says when it is ready for traffic. `none` turns it off, and times alone ' +
        "adjust the image's check. Default: the image's check.",
    ),
  restartUnhealthy: flag.optional().describe('Whether it is restarted when it stays unhealthy. Default: true.'),
  once: flag
    .optional()
    .describe(
      'Makes it a one-off task. It runs to exit 0 once for each new version of the app, before the ' +
        'containers that depend on it.',
    ),
  singleton: flag
    .optional()
    .describe('Never runs two copies at once: an update stops the old container before it starts the new one.'),
  hosts: map(z.union([domain, variable]), hostAddress).describe(
    "Extra entries for /etc/hosts, like Compose's extra_hosts: a name, and an address or `host-gateway` " +
      'for the node.',
  ),
  labels: z
    .record(label, text)
    .optional()
    .describe('Container labels for other tools to read. Those that start with `mesh.` are reserved.'),
  networks: z
    .array(partName)
    .min(1, 'names no network\nLeave it out, or name one that is `internal`.')
    .optional()
    .describe("The module's networks that it is on. Default: [default]."),
  addresses: z
    .record(partName, ipv4)
    .optional()
    .describe('By network, its fixed address there. The network needs a `subnet`.'),
  networkOf: partName.optional().describe('Another container of the module, whose network and address it shares.'),
  hostname: partName.optional().describe('Its host name.'),
  aliases: set(partName).describe("More names by which the module's containers reach it."),
  hostNetwork: flag.default(false).describe("Shares the machine's network instead of joining its team's."),
  capAdd: set(capability).describe('Linux capabilities to add.'),
  capDrop: set(capability).describe('Linux capabilities to drop.'),
  privileged: flag.default(false).describe("Gives it every capability and all of the machine's devices."),
  securityOpt: set(securityOption).describe("The runtime's security options, such as no-new-privileges."),
  groupAdd: set(group).describe('More groups for its user.'),
  sysctls: map(sysctl, matching('a value', 'Write it on one line.', /^[ -~]+$/)).describe(
    'Kernel settings for this container, such as net.ipv4.ip_forward.',
  ),
  ulimits: map(resourceLimit, amount).describe('Limits such as nofile: a number, -1 for none, or SOFT:HARD.'),
  readOnly: flag.default(false).describe('Makes its root file system read-only.'),
  tmpfs: tmpfs.describe('Paths to mount in memory, as /path[:options].'),
  shmSize: size.optional().describe('The size of /dev/shm, such as 256Mi.'),
  memory: size.optional().describe('Its memory limit, such as 512Mi.'),
  cpus: scalar('a number of CPUs', 'Write a number above 0, such as 0.5 or 2.', (typed) =>
    /^\d{0,4}\.?\d{1,4}$/.test(typed) && Number(typed) > 0 ? Number(typed) : undefined,
  )
    .optional()
    .describe('How many CPUs it may use, such as 0.5.'),
  stopSignal: signal.optional().describe("The signal that asks it to stop. Default: the image's, else SIGTERM."),
  stopGracePeriod: duration
    .optional()
    .describe("How long it has to stop before it is killed. Default: the runtime's, 10s."),
  dependsOn: set(partName).describe("The module's containers that must be healthy before this one starts."),
  certificate: flag
    .default(false)
    .describe(
      "Mounts a certificate for the node's name, from the mesh's authority, as /.mesh/tls/cert.pem and key.pem.",
    ),
  trustMesh: flag
    .default(false)
    .describe("Mounts the mesh's root certificate, so that it can verify HTTPS to the mesh's internal names."),
  ...containerOptions,
}).check((context) => {
  const { image, build, memory, memorySwap } = context.value;
  const isSet = (value: unknown): boolean => (typeof value === 'object' ? Object.keys(value!).length > 0 : !!value);
  for (const [field, others] of Object.entries(EXCLUDES)) {
    for (const other of isSet(context.value[field as keyof typeof EXCLUDES]) ? others : []) {
      if (isSet(context.value[other]))
        refuse(context, [other], `has no effect with \`${field}\``, 'Remove one of them.');
    }
  }
  if (context.value.once && typeof context.value.health === 'object')
    refuse(context, ['health'], 'has no effect with `once`', 'Remove one of them.');
  if (memorySwap !== undefined && (memory === undefined || (memorySwap !== -1 && memorySwap < memory)))
    refuse(context, ['memorySwap'], 'counts memory and swap together', 'Set `memory`, to no more than this.');
  if (image && build) refuse(context, ['build'], 'cannot stand beside `image`', 'Remove one of them.');
  if (!image && !build)
    refuse(context, [], 'has nothing to run', 'Add `image`, or `build` for a folder under images/.');
});
export type ContainerSpec = z.output<typeof container>;
