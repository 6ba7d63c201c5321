import { roundOf } from '../../resources/copies.ts';
import { digestOf } from '../../resources/digest.ts';
import type { Programs, Release } from '../../resources/records/release.ts';
import { seatsByRefused } from '../../resources/records/seat.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import type { Context } from '../../resources/sdk/stage.ts';
import { containersOf } from './containers.ts';
import type { Environment } from './environment.ts';
import { machineFiles } from './files.ts';
import { packagesOf } from './packages.ts';
import { predecessorsOf, refuseCycle, releasedBindings } from './providers.ts';
import { registryOf } from './registry.ts';
import { moduleOf, type Subject, ReleaseError } from './subject.ts';
import { certificateOf } from './trust.ts';

/** An instance's whole release, or the `ReleaseError` that stands in its way. */
export async function resolve(environment: Environment, context: Context<Release>): Promise<Release> {
  const { view, previous } = context;
  const { subject } = environment;
  const { assignment, node, id, suspend } = subject;
  const [seat] = view.find(seatsByRefused, subject.key);
  if (seat) {
    const holder = seat.value.holder ? `: ${seat.value.holder.assignment} holds it` : '';
    throw new ReleaseError('SeatRefused', `${assignment} cannot hold "${seat.value.name}"${holder}.`, {
      waitsFor: { type: 'seat', key: seat.key },
    });
  }
  const state = view.document(appIdentities, id)?.state;
  if (state === 'purging')
    throw new ReleaseError('Purging', `${id} is still being purged.`, {
      waitsFor: { type: appIdentities.name, key: id },
    });
  refuseCycle(view, subject);
  const certificate = await certificateOf(subject, context);
  const release = revised({
    assignment,
    node,
    id,
    suspend,
    dataRound: roundOf(view.get(appIdentities, id), node),
    certificate,
    module: moduleOf(view, subject),
    bindings: releasedBindings(view, subject),
    after: predecessorsOf(view, subject),
    env: environment.all(),
    files: machineFiles(environment),
    containers: containersOf(environment, certificate?.pem),
    packages: packagesOf(view, subject, previous?.value),
    programs: programsOf(subject),
    registry: registryOf(view, subject),
  });
  const [unopened] = environment.unopened;
  if (unopened === undefined) return release;
  throw new ReleaseError('UnopenedSecret', `The Secret "${unopened}" cannot be opened with this mesh's key.`, {
    fix: `Run \`mesh secret set ${unopened}\` again.`,
  });
}

export function revised(release: Omit<Release, 'revision'>): Release {
  return { ...release, revision: digestOf({ ...release, revision: undefined, leaving: undefined }).slice(0, 12) };
}

function programsOf({ module: { spec, features, files: all } }: Subject): Programs | undefined {
  const files = Object.entries(all).filter(([path]) => !/^(files|config)\//.test(path));
  const { daemon, capabilities, jobs, migrations, provisioner, firewall } = spec;
  if (files.length === 0) return undefined;
  return { features, files: Object.fromEntries(files), daemon, capabilities, jobs, migrations, provisioner, firewall };
}
