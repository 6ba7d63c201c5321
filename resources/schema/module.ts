import * as z from 'zod';
import { osFamilies } from '../os-families.ts';
import { NO_PACKAGE, type PackageChoice } from '../packages.ts';
import { container } from './container.ts';
import { envSource } from './env.ts';
import { fields, flag, list, map, matching, scalar, set, text } from './fields.ts';
import { duration, mode, network as range, size } from './quantities.ts';
import { firewallRule } from './reach.ts';
import { selector } from './selector.ts';
import { cleanPath, name, owner, partName, port, protocol, seatScope, variable } from './words.ts';

export type { ContainerSpec } from './container.ts';
export type { HealthSpec } from './health.ts';
export type { ContainerEnvValue, EnvSource } from './env.ts';
export type { FirewallRule, Reach } from './reach.ts';

const ARCHITECTURES = new Map([
  ['amd64', 'x86_64'],
  ['x64', 'x86_64'],
  ['arm64', 'aarch64'],
]);

const architecture = scalar('an architecture', 'Write what `uname -m` prints, such as x86_64 or aarch64.', (typed) =>
  /^[a-z][a-z0-9_]{1,15}$/.test(typed) ? (ARCHITECTURES.get(typed) ?? typed) : undefined,
);

// A leading hyphen is an option and a trailing one makes apt remove. Other signs are versions and patterns.
const packageName = matching(
  'a package name',
  'Give the bare name: letters, digits and + . _ -, with no version, pattern or hyphen at either end.',
  /^[a-zA-Z0-9]([a-zA-Z0-9+._-]{0,126}[a-zA-Z0-9+])?$/,
);

const packageChoice: z.ZodType<PackageChoice> = z.union([
  packageName,
  fields({
    ...Object.fromEntries(
      Object.entries(osFamilies).map(([family, { title }]) => [
        family,
        packageName.optional().describe(`Its name on ${title}, or \`${NO_PACKAGE}\` if none is needed there.`),
      ]),
    ),
    default: packageName
      .optional()
      .describe(
        `Its name on any OS that is not named, or \`${NO_PACKAGE}\`. Without it, such a node is refused, ` +
          'except that Debian, Arch and Alpine skip the package.',
      ),
  }),
]);

const filePath = scalar('a path in the folder', 'Write it as etc/motd, with no "..".', (typed) =>
  cleanPath(typed)
    ?.slice(1)
    .replace(/\.liquid$/, ''),
);

const access = fields({
  mode: mode
    .optional()
    .describe('Its permissions. Default: 0644, 0755 for an executable, or 0600 if it holds a secret.'),
  owner: owner.optional().describe('Its user, or user:group. Default: root.'),
});

const runsIn = partName.optional().describe('The container that it runs in. Default: on the machine.');
const timeout = duration.optional().describe('How long one run may take. Default: 10m.');

const MOST_PORTS = 1024;

const portRange = scalar(
  'a port',
  `Write a whole number from 1 to 65535, or a range of up to ${MOST_PORTS} such as 10000-10100.`,
  (typed) => {
    const [first, last = first] = typed.split(/(?<=^\d+)-/).map((part) => port.safeParse(part).data ?? NaN);
    return last! >= first! && last! - first! < MOST_PORTS ? { port: first!, endPort: last! } : undefined;
  },
).meta({ title: 'port or range' });

const network = fields({
  internal: flag
    .optional()
    .describe('Gives it no route out, so a container that is on no other network reaches only this one.'),
  subnet: range
    .optional()
    .describe('Its IPv4 range, so that containers can have `addresses` in it. Default: one that the node chooses.'),
  external: flag
    .optional()
    .describe('Makes it the network of the team with this name. The assignment must list that team in `joins`.'),
});

const endpoint = fields({
  container: partName.optional().describe("The container that listens. Without it, the port is the daemon's."),
  port: portRange.describe('The port that it listens on, or a range such as 10000-10100.'),
  protocol,
  route: name.optional().describe('Serves it over HTTPS, under host names that start with this label.'),
}).transform(({ port: { port, endPort }, ...rest }): typeof rest & { port: number; endPort?: number } =>
  endPort > port ? { ...rest, port, endPort } : { ...rest, port },
);
export type EndpointSpec = z.output<typeof endpoint>;

const provision = fields({
  endpoint: partName
    .optional()
    .describe('The endpoint whose `host` and `port` the modules that require this are given.'),
  fields: map(variable, text).describe('More values for the modules that require this, each a Liquid template.'),
});

const requirement = fields({
  env: map(variable, variable).describe(
    "For each of this module's variables, the provider's field that fills it, such as `host` or `port`.",
  ),
});

const capability = fields({
  container: runsIn,
  timeout,
  from: z
    .union([z.literal('all'), z.array(name), selector])
    .prefault([])
    .describe('The nodes that may call it: all, a list of names, or matchLabels. Default: only the operator.'),
});

const job = fields({
  schedule: text.optional().describe('When it runs, in cron syntax. Without it, only `mesh run` starts it.'),
  container: runsIn,
  timeout,
});

export const moduleSpec = fields({
  description: text.optional().describe('What it is, in a line.'),
  needs: fields({
    memory: size.optional().describe('The least memory that a node must have, such as 512Mi.'),
    arch: set(architecture).describe('The architectures that it runs on. Default: any.'),
  })
    .prefault({})
    .describe('What a node must have. Nothing is installed on a node that lacks it.'),
  dependsOn: set(name).describe('Modules that must be installed on the same node first.'),
  claims: set(name).describe(
    "The seats (roles with one holder) that it is able to take. An assignment's `holds` says which it " + 'takes.',
  ),
  seats: list(fields({ name: name.describe("The seat's name."), scope: seatScope })).describe(
    'New seats that it defines, as a Seat resource would.',
  ),
  env: map(variable, envSource).describe(
    'Its variables, each with a default text or one of the sources below. An assignment can set only ' + 'these.',
  ),
  requires: map(name, requirement).describe(
    'The services that it needs from other modules, by name, such as postgres-database.',
  ),
  provides: map(name, provision).describe('The services that it offers to other modules, by name.'),
  packages: list(packageChoice).describe("The system's packages to install, by one name or by a name for each OS."),
  containers: map(partName, container).describe('Its containers. They reach each other by these names.'),
  networks: z
    .record(partName, network)
    .optional()
    .describe(
      "Networks besides `default`, which is the team's. Unless it is external, each is private to one " +
        'assignment on one node.',
    ),
  endpoints: map(partName, endpoint).describe('The ports that it offers. An assignment says who may connect to each.'),
  files: map(filePath, access).describe(
    'By path, the mode and owner of the files under files/, which are copied to the node.',
  ),
  config: map(filePath, access).describe(
    'By CONTAINER/PATH, the mode and owner of the files under config/, which are mounted in containers.',
  ),
  firewall: list(firewallRule).describe("More ports to open in its node's firewall."),
  daemon: fields({ user: owner.optional().describe('The user that it runs as. Default: root.') })
    .prefault({})
    .describe('Settings for daemon/run, a program that runs as a service on the node.'),
  capabilities: map(partName, capability).describe(
    'Settings for the programs under capabilities/, which `mesh call` runs.',
  ),
  jobs: map(partName, job).describe('Settings for the programs under jobs/, which run on a schedule or by `mesh run`.'),
  migrations: fields({ container: runsIn, timeout })
    .prefault({})
    .describe('Settings for the programs under migrations/, each of which runs once.'),
  provisioner: fields({ container: runsIn, timeout })
    .prefault({})
    .describe(
      'Settings for grant, revoke and purge under provisioner/, which set up and remove access for each ' +
        'module that requires this one.',
    ),
});
export type ModuleSpec = z.output<typeof moduleSpec>;
