import { Failure } from '../../../../resources/failure.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import { active, type Admission, instances, splitInstanceKey } from '../../../../resources/records/instance.ts';
import { resources } from '../../../../resources/records/resource.ts';
import {
  type GeneratedSecret,
  rotationSubject,
  type AppIdentity,
  appIdentities,
} from '../../../../resources/records/identity.ts';
import type { Checked } from '../../../protocol/api/contract.ts';
import type { secretRoutes } from '../../../protocol/api/routes/secrets.ts';
import { sendRequest } from '../../../protocol/rpc/control.ts';
import { requireIdentity } from '../../keys/identity.ts';
import { createSealer } from '../../keys/sealer.ts';
import { runTask } from '../../tasks/run.ts';
import type { Handlers, Served } from '../context.ts';
import { awaitIdentity } from './reading.ts';
import { releasesOf } from './releases.ts';

const ROTATION_WAIT = 30_000;

export const secretHandlers: Handlers<typeof secretRoutes> = {
  async 'GET /v1/secrets/{name}/value'({ name }, mesh) {
    requireIdentity(mesh.folder);
    const found = await runTask('secret', { store: mesh.store, state: mesh.folder, name }, mesh);
    if ('value' in found) return found;
    const fix = admissionOf(mesh, name)
      ? `For a secret of that assignment, name the variable: ${name}/VARIABLE.`
      : didYouMean(name, found.known, `Make it with \`mesh secret set ${name}\`.`);
    throw new Failure(`There is no Secret named ${name}.`, fix, 1);
  },

  'GET /v1/assignments/{assignment}/variable': ({ assignment, name, node }, mesh) => ({
    value: variable(mesh, assignment, name, node),
  }),

  'GET /v1/assignments/{assignment}/rotation'(input, mesh) {
    const { secret, mayBreakApp } = rotationOf(mesh, input);
    return { secret, mayBreakApp };
  },

  async 'POST /v1/assignments/{assignment}/rotation'(input, mesh) {
    const { id, secret } = rotationOf(mesh, input);
    const { at } = await sendRequest(mesh.folder, { kind: 'rotate', subject: rotationSubject(id, secret) });
    const isRotated = (appIdentity: AppIdentity): boolean => (keptIn(appIdentity, secret)?.rotated ?? 0) >= at;
    if (await awaitIdentity(mesh, id, ROTATION_WAIT, isRotated)) return { secret };
    throw new Failure(
      `The rotation of ${input.assignment}/${secret} is saved, and has not happened yet.`,
      `\`mesh describe assignment ${input.assignment}\` says why.`,
      1,
    );
  },
};

function rotationOf(
  mesh: Served,
  { assignment: name, secret: part }: Checked<'GET /v1/assignments/{assignment}/rotation'>,
): { id: string; secret: string; mayBreakApp: boolean } {
  requireIdentity(mesh.folder);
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
  // Its hook gives the database the new password.
  const isPassedOn = admitted.builtIn && admitted.moduleName === 'postgres' && chosen === 'POSTGRES_PASSWORD';
  return { id, secret: chosen, mayBreakApp: !isPassedOn && generated.some(([it]) => it === chosen) };
}

/** What is kept for an id can be read after its assignment has gone. */
function variable(mesh: Served, name: string, part: string, node: string | undefined): string {
  const sealer = createSealer(requireIdentity(mesh.folder).secretKey);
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

function admissionOf({ state }: Served, assignment: string): Admission | undefined {
  const keys = state.keys(instances).filter((key) => splitInstanceKey(key).assignment === assignment);
  return keys.map((key) => active(state.get(instances, key)?.value)).find(Boolean);
}
