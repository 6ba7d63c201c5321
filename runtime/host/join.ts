import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../resources/failure.ts';
import { serviceNames } from '../../resources/paths.ts';
import { checkInstallable } from '../packaging/install.ts';
import { decodeToken, type Token } from '../protocol/link/token.ts';
import { bareAppliers } from './bare.ts';
import { hostStatus } from './client.ts';
import { checkControlPlane, digestOfToken, enrol, membershipBefore } from './enrol.ts';
import type { HostAppliers } from './appliers.ts';
import { checkFitness, type Prompter } from './fitness.ts';
import type { Membership } from './membership.ts';
import { type HostPaths, pathsOf, requirePrivilege } from './paths.ts';
import { HostService, isInstalled } from './service.ts';

const LINKING = 60_000;

/** Every check comes before the first change. Without `prompter`, the caller has had `consent` already. Gives the node. */
export async function join(pasted: string, prompter?: Prompter): Promise<string> {
  const token = decodeToken(pasted);
  const paths = pathsOf();
  requirePrivilege(paths, 'Joining');
  const before = membershipBefore(paths, token);
  const running = await hostStatus();
  const repeats = before?.token === digestOfToken(token);
  if (repeats && running) {
    throw new Failure(
      `This machine has already joined, as ${token.node}, and its host is running. Nothing was changed.`,
      `\`mesh describe node ${token.node}\`, beside the control plane, says how it is.`,
    );
  }
  if (running && !isInstalled(paths))
    throw new Failure('A host is running here in the foreground.', 'End it, and join again.');
  const hostAppliers = await bareAppliers(paths, token);
  const { service } = hostAppliers.appliers;
  if (!service) {
    const fix =
      'Run `mesh host --token TOKEN` under a supervisor of your own. It will apply files, directories and actions.';
    throw new Failure(`The host cannot be installed as a service on this system (${hostAppliers.system.os.id}).`, fix);
  }
  checkInstallable();
  const membership = repeats
    ? before
    : await admit(paths, token, hostAppliers, before, prompter && ((busy) => consent(hostAppliers, busy, prompter)));
  await new HostService(paths, service).start();
  await untilLinked(membership);
  return token.node;
}

/** Joins for a host in the foreground. A token that has been used here before does nothing. */
export async function joinInPlace(paths: HostPaths, pasted: string, prompter: Prompter): Promise<void> {
  const token = decodeToken(pasted);
  const before = membershipBefore(paths, token);
  if (before?.token === digestOfToken(token)) return;
  const hostAppliers = await bareAppliers(paths, token);
  await admit(paths, token, hostAppliers, before, () => checkFitness(hostAppliers, prompter));
}

async function admit(
  paths: HostPaths,
  token: Token,
  { prober, system }: HostAppliers,
  before?: Membership,
  ask?: (busy: string[]) => Promise<void>,
): Promise<Membership> {
  await checkControlPlane(token);
  const busy = before?.busy ?? (await prober.busy(Number(new URL(token.link).port)));
  if (!before) await ask?.(busy);
  return enrol(paths, token, { busy, family: before ? before.family : system.os.family });
}

/** Says what cannot work here and what a busy machine is doing, and fails unless a runtime may be installed on it. */
export async function consent(hostAppliers: HostAppliers, busy: string[], prompter: Prompter): Promise<void> {
  await checkFitness(hostAppliers, prompter);
  if (busy.length === 0) return;
  const runtime = await hostAppliers.prober.runtime();
  const found = [
    ...busy,
    ...(runtime ? [`it runs containers with ${runtime.name} ${runtime.version}, which the mesh will use`] : []),
  ];
  prompter.tell(`This machine is already in use:${found.map((phrase) => `\n  - ${phrase}`).join('')}`);
  prompter.tell(
    'It will be adopted: what would replace its files or take its ports is held until its Node allows that.',
  );
  if (runtime) return;
  await prompter.agree(
    'It has no container runtime. The mesh may install one, which adds a bridge and firewall rules.',
  );
}

async function untilLinked({ token, node }: Membership): Promise<void> {
  let cause = 'it does not answer';
  for (const began = performance.now(); performance.now() - began < LINKING; await pause(100)) {
    const status = await hostStatus();
    if (typeof status !== 'object' || status.token !== token) continue;
    if (status.linked) return;
    cause = status.cause ?? cause;
  }
  const fix = `It keeps trying. The log of the service ${serviceNames.host} says more.`;
  throw new Failure(`This machine has joined as ${node}, but its host has not linked: ${cause}.`, fix);
}
