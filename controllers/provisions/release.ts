import { machineStage, type MachineStep } from '../../resources/sdk/machine.ts';
import { authorities } from '../../resources/records/authority.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, installs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { type Release, releases } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { routes } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { type Context, sameKey } from '../../resources/sdk/stage.ts';
import { lastUser, remainder } from './departure.ts';
import { Environment } from './environment.ts';
import { machine, type Scope } from './machine.ts';
import { resolve } from './resolve.ts';
import { type Subject, subjectOf, ReleaseError } from './subject.ts';

export const releaseStage = machineStage<Release>({
  writes: releases,
  reads: [resources.Module, resources.Secret, settings, nodes, authorities, instances, seats, routes, appIdentities],
  feedback: [profiles, installs, grants, backends],
  sources: [sameKey(instances)],
  machine,
  reconcile(key, context) {
    const subject = subjectOf(context.view, key);
    return subject ? release(subject, context) : retire(key, context);
  },
});

async function release(subject: Subject, context: Context<Release>): Promise<MachineStep<Release>> {
  const { view, tools, previous, now } = context;
  const scope: Scope = { release: previous?.value, suspend: subject.suspend };
  const environment = new Environment(view, tools, subject);
  const { rendering } = environment;
  try {
    scope.release = await resolve(environment, context).finally(() => {
      // Whatever else came of it may be due to the texts that are missing.
      if (rendering.length > 0)
        throw new ReleaseError('Rendering', `The templates of ${subject.assignment} are being rendered.`);
    });
  } catch (error) {
    if (!(error instanceof ReleaseError)) throw error;
    scope.problem = error.condition;
  }
  const facts = { wanted: true, resolved: !scope.problem, used: false, remains: true };
  const renewAt = scope.release?.certificate?.renewAt;
  return {
    emitted: machine.step(previous?.state, facts, scope),
    wakeAt: renewAt && renewAt > now ? renewAt : undefined,
    wakeOn: rendering.length > 0 ? Promise.all(rendering) : undefined,
  };
}

function retire(key: string, { view, previous }: Context<Release>): MachineStep<Release> {
  const had = previous?.value;
  if (!had) return 'gone';
  const scope: Scope = { release: had, user: lastUser(view, key, had), remainder: remainder(view, key, had) };
  const facts = { wanted: false, resolved: false, used: !!scope.user, remains: !!scope.remainder };
  return { emitted: machine.step(previous.state, facts, scope) };
}
