import { Failure } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { active, type Admission, instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { resources } from '../../../resources/records/resource.ts';
import {
  type GeneratedSecret,
  rotationSubject,
  type AppIdentity,
  appIdentities,
} from '../../../resources/records/identity.ts';
import { sendRequest } from '../../protocol/rpc/control.ts';
import { createSealer } from '../../plane/keys/sealer.ts';
import { awaitVault } from './follow.ts';
import { warnOfStoredValue } from './rotation.ts';
import { type Mesh, type OnNode, openMesh, releasesOf, splitTarget } from './target.ts';

const ROTATION_WAIT = 30_000;

/** Byte for byte, but that a terminal gets a newline after it. */
export async function getSecret(target: string, word: string | undefined, options: OnNode): Promise<void> {
  const mesh = openMesh(options);
  const { name, part } = splitTarget(target.replace(/^secrets?\//i, ''), word);
  const value = part === undefined ? await operatorSecret(mesh, name) : variable(mesh, name, part, options.node);
  process.stdout.write(process.stdout.isTTY && !value.endsWith('\n') ? `${value}\n` : value);
}

export async function rotateSecret(
  target: string,
  word: string | undefined,
  options: OnNode & { yes?: boolean },
): Promise<void> {
  const mesh = openMesh(options);
  const { name, part } = splitTarget(target, word);
  const admitted = admissionOf(mesh, name);
  if (!admitted) {
    const secret = mesh.state.get(resources.Secret, name)?.value;
    if (secret)
      throw new Failure(
        `The Secret ${name} is yours, and the mesh cannot make up a new value.`,
        `Run \`mesh secret set ${name}\`.`,
        1,
      );
    throw new Failure(`No assignment named ${name} is on any node.`, '`mesh get assignments` lists them.', 1);
  }
  const {
    id,
    env,
    module: { spec },
  } = admitted;
  const generated = Object.entries({ ...spec.env, ...env }).filter(
    ([, source]) => typeof source === 'object' && 'generate' in source,
  );
  const bound =
    mesh.state
      .get(appIdentities, id)
      ?.value?.bindings.filter(({ current, provision }) => current && provision in spec.requires) ?? [];
  const known = [...generated.map(([it]) => it), ...bound.map(({ provision }) => provision)];
  const filledBy = Object.entries(spec.requires).find(
    ([, it]) => part !== undefined && Object.hasOwn(it.env, part),
  )?.[0];
  const chosen = filledBy ?? part ?? (known.length === 1 ? known[0] : undefined);
  if (known.length === 0)
    throw new Failure(
      `${name} has no generated secret and no bound provider.`,
      'A Secret is changed with `mesh secret set`.',
      1,
    );
  if (chosen === undefined)
    throw new Failure(`${name} has several secrets: ${known.join(', ')}.`, `Name one, as in ${name}/${known[0]}.`);
  if (!known.includes(chosen))
    throw new Failure(`${name} has no generated secret or provision "${chosen}".`, didYouMean(chosen, known), 1);

  if (generated.some(([it]) => it === chosen)) await warnOfStoredValue(name, chosen, admitted, options.yes);
  const { at } = await sendRequest(mesh.folder, { kind: 'rotate', subject: rotationSubject(id, chosen) });
  if (
    !(await awaitVault(mesh, id, ROTATION_WAIT, (appIdentity) => (keptIn(appIdentity, chosen)?.rotated ?? 0) >= at))
  ) {
    throw new Failure(
      `The rotation of ${name}/${chosen} is saved, and has not happened yet.`,
      `\`mesh describe assignment ${name}\` says why.`,
      1,
    );
  }
  process.stderr.write(`Rotated ${name}/${chosen}. \`mesh wait assignment/${name}\` returns once it is in use.\n`);
}

/** From the files, so that it needs no running control plane and is never behind a `secret set`. */
async function operatorSecret(mesh: Mesh, name: string): Promise<string> {
  const { decryptSecret, loadStore } = await import('../../plane/store/main.ts');
  const secrets = (await loadStore(mesh.store)).resources.filter((it) => it.kind === 'Secret');
  const spec = secrets.find((it) => it.name === name)?.spec;
  if (spec && 'age' in spec) return (await decryptSecret(mesh.identity.secretKey, spec.age)) ?? '';
  const fix = admissionOf(mesh, name)
    ? `For a secret of that assignment, name the variable: ${name}/VARIABLE.`
    : didYouMean(
        name,
        secrets.map((it) => it.name),
        `Make it with \`mesh secret set ${name}\`.`,
      );
  throw new Failure(`There is no Secret named ${name}.`, fix, 1);
}

/** What is kept for an id can be read after its assignment has gone. */
function variable(mesh: Mesh, name: string, part: string, node: string | undefined): string {
  const sealer = createSealer(mesh.identity.secretKey);
  const admitted = admissionOf(mesh, name);
  const appIdentity = mesh.state.get(appIdentities, admitted?.id ?? name)?.value;
  const env = admitted || !appIdentity ? releasesOf(mesh, name, node)[0]!.env : {};
  const value = Object.hasOwn(env, part) ? env[part] : appIdentity && keptIn(appIdentity, part);
  if (typeof value === 'string') return value;
  if (value && 'sealed' in value) return sealer.open(value);
  const known = [
    ...Object.keys({ ...appIdentity?.secrets, ...env }),
    ...(appIdentity?.bindings ?? []).map(({ provision }) => provision),
  ];
  throw new Failure(`${name} has no variable or provision "${part}".`, didYouMean(part, known), 1);
}

function keptIn({ secrets, bindings }: AppIdentity, name: string): GeneratedSecret | undefined {
  return Object.hasOwn(secrets, name)
    ? secrets[name]
    : bindings.find((it) => it.current && it.provision === name)?.password;
}

function admissionOf({ state }: Mesh, assignment: string): Admission | undefined {
  const keys = state.keys(instances).filter((key) => splitInstanceKey(key).assignment === assignment);
  return keys.map((key) => active(state.get(instances, key)?.value)).find(Boolean);
}
