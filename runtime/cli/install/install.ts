import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { Failure } from '../../../resources/failure.ts';
import type { Resource } from '../../../resources/records/resource.ts';
import { checkInstallable, installSelf } from '../../packaging/install.ts';
import { loadAgent, pathsOf, readMembership, selfCommand } from '../../host/main.ts';
import { findMesh, loadStoreTools, locate, publicIdentity } from '../../plane/main.ts';
import { parseAddress } from '../../protocol/link/address.ts';
import { encodeToken } from '../../protocol/link/token.ts';
import type { Location } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { joinedLine } from '../local/host.ts';
import { printInitialised } from '../local/init.ts';
import { terminalPrompter } from '../local/prompter.ts';
import { bundleFor } from './bundle.ts';
import { checkFolder, checkMesh, checkNode, checkRoom, isUp, SERVICE } from './checks.ts';
import { failingPackages, packageFailure } from './packages.ts';
import { environmentOf, MODULE, type Plan, planOf, type InstallOptions } from './plan.ts';
import { completeStore, giveToOwner } from './store.ts';

const STARTING = 90_000;

/** `mesh init --install`. Each step looks at what is there, so a run that was cut short is finished by another. */
export async function install(options: InstallOptions): Promise<void> {
  if (process.getuid?.() !== 0) throw new Failure('Installing a mesh needs root.', 'Run it with sudo.');
  const [paths, store] = [pathsOf(), resolve(options.store || '.')];
  checkFolder(store);
  const membership = readMembership(paths);
  const standing = findMesh(store) && locate(options);
  checkMesh(standing, membership);
  const agent = await loadAgent();
  const machine = await agent.FirstNode.open();
  let plan = planOf(options, await resourcesIn(store), membership?.node);
  await checkNode(plan, standing, membership);
  checkInstallable();
  if (!membership) {
    await machine.requireNoHost();
    await checkRoom(machine, plan, standing);
    await machine.consent(parseAddress(plan.listen, '--listen').port, terminalPrompter(options.yes));
  }

  const location = standing ?? (await initialise(options, plan));
  if (standing) say(`Carrying on with the mesh in ${store}. \`mesh recovery-key\` prints its recovery key.`);
  else plan = planOf(options, await resourcesIn(store));
  const env = environmentOf(plan, location);
  giveToOwner(store, await completeStore(store, plan, env));
  const upgraded = await installSelf();
  if (membership) {
    if (upgraded) await machine.restartService(SERVICE);
    // A host that starts afresh tries a package again at once, and not after its pause of minutes.
    const retries = (await failingPackages(apiOf(location), plan.node)).length > 0;
    await machine.startHost(upgraded || retries);
    await untilUp(location);
  } else {
    say(`\nStarting the control plane as the service ${SERVICE}, at ${plan.link}.`);
    await machine.apply(bundleFor(machine.os, env, publicIdentity(location.state)?.id ?? '', plan.node));
    await untilUp(location);
    // The store says that this machine is that node, so a key that the node had belongs to an earlier try or life.
    const token = await apiOf(location).call('POST /v1/nodes/{node}/tokens', { node: plan.node, replace: true });
    process.stderr.write(joinedLine(await agent.join(encodeToken(token))));
  }
  await untilApplied(location, plan, (readMembership(paths)?.busy.length ?? 0) > 0);
}

async function resourcesIn(store: string): Promise<Resource[]> {
  const { resources = [], problems = [] } = existsSync(store) ? (await loadStoreTools()).loadStore(store) : {};
  const [first] = problems;
  if (!first) return resources as Resource[];
  throw new Failure(
    `${first.file}:${first.line}:${first.column} ${first.message}`,
    `${store} is to be the store, and all in it is read as resources. Use an empty folder, or see \`mesh validate\`.`,
    1,
  );
}

async function initialise(options: InstallOptions, { node, endpoint, link }: Plan): Promise<Location> {
  const { initStore, SCHEMA_FILE } = await loadStoreTools();
  const made = await initStore({ ...options, link, node: { name: node, endpoint } });
  giveToOwner(made.store, [...made.files, SCHEMA_FILE]);
  printInitialised(made);
  return made;
}

async function untilUp(location: Location): Promise<void> {
  for (const began = performance.now(); !(await isUp(location)); await pause(200)) {
    if (performance.now() - began < STARTING) continue;
    throw new Failure(
      `The control plane does not answer. The log of the service ${SERVICE} says why.`,
      'If there is no such service, run `mesh up` here until this machine has been told to make it.',
    );
  }
}

/** On an adopted machine some of the starter store is held, which is no failure. */
async function untilApplied({ store, state }: Location, { node, assignment }: Plan, adopted: boolean): Promise<void> {
  say('Applying the store. Installing its packages can take some minutes.');
  const goal = adopted ? `assignment/${assignment?.name ?? MODULE}` : '--all';
  const [program, ...args] = selfCommand('wait', goal, '--timeout=15m', `--store=${store}`, `--state=${state}`);
  const over = new AbortController();
  const waiting = execa(program!, args, { stdio: ['ignore', 2, 'inherit'], reject: false, cancelSignal: over.signal });
  const missing = await Promise.race([
    packageFailure(apiOf({ store, state }), node, over.signal),
    waiting.then(() => undefined),
  ]);
  over.abort();
  const { failed } = await waiting;
  if (missing) throw missing;
  if (failed) {
    const fix = 'The mesh keeps trying. `mesh describe` says where it stands.';
    throw new Failure(`The control plane runs and ${node} has joined, but not all of the store is ready.`, fix, 1);
  }
  if (adopted) say(`${node} was in use, so it is adopted. \`mesh describe node ${node}\` shows what is held.`);
  say(`\n${node} is the first node. Next, as root in ${store}: add a Node, and run \`mesh token create NODE\`.`);
}

function say(line: string): void {
  process.stderr.write(`${line}\n`);
}
