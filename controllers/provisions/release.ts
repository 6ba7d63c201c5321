import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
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
import { type Context, sameKey, type Stage, type Step } from '../../resources/sdk/stage.ts';
import { lastUser, remainder } from './departure.ts';
import { Environment } from './environment.ts';
import { machine, type ReleaseFacts, type ReleaseState } from './machine.ts';
import { resolve, revised } from './resolve.ts';
import { type Subject, subjectOf, Trouble } from './subject.ts';

export const releaseStage: Stage<Release> = {
  writes: releases,
  reads: [resources.Module, resources.Secret, settings, nodes, authorities, instances, seats, routes, appIdentities],
  feedback: [profiles, installs, grants, backends],
  sources: [sameKey(instances)],
  machine,
  reconcile(key, context) {
    const subject = subjectOf(context.view, key);
    return subject ? release(subject, context) : retire(key, context);
  },
};

async function release(subject: Subject, context: Context<Release>): Promise<Step<Release>> {
  const had = context.previous?.value;
  let value: Release | undefined;
  let condition: Condition;
  const environment = new Environment(context.view, context.tools, subject);
  const { rendering } = environment;
  try {
    value = await resolve(environment, context).finally(() => {
      // Whatever else came of it may be due to the texts that are missing.
      if (rendering.length > 0)
        throw new Trouble('Rendering', `The templates of ${subject.assignment} are being rendered.`);
    });
    condition = ready('Bound', summary(value));
  } catch (error) {
    if (!(error instanceof Trouble)) throw error;
    // The last good release stands, but can still be stopped, started and called back.
    value = had && revised({ ...had, suspend: subject.suspend, leaving: undefined });
    condition = error.condition;
  }
  const state = step(context, { wanted: true, resolved: condition.status === 'True', used: false, remains: true });
  const renewAt = value?.certificate?.renewAt;
  const wakeAt = renewAt && renewAt > context.now ? renewAt : undefined;
  return {
    value,
    state,
    conditions: [condition],
    wakeAt,
    wakeOn: rendering.length > 0 ? Promise.all(rendering) : undefined,
  };
}

function retire(key: string, context: Context<Release>): Step<Release> {
  const { view, previous } = context;
  const had = previous?.value;
  if (!had) return 'gone';
  const [user, rest] = [lastUser(view, key, had), remainder(view, key, had)];
  const state = step(context, {
    wanted: false,
    resolved: false,
    used: user !== undefined,
    remains: rest !== undefined,
  });
  if (state === 'gone') return 'gone';
  if (state === 'lingering') {
    return { state, conditions: [notReady('InUse', `${had.assignment} goes after what uses it.`, { waitsFor: user })] };
  }
  const conditions = [notReady('Leaving', `${had.assignment} is being removed from ${had.node}.`, { waitsFor: rest })];
  return { value: { ...had, leaving: true }, state, conditions };
}

function step({ previous }: Context<Release>, facts: ReleaseFacts): ReleaseState {
  return advance<typeof machine, ReleaseState>(machine, previous?.state, facts);
}

function summary({ revision, bindings }: Release): string {
  const bound = Object.entries(bindings).map(([provision, { provider }]) => `, with ${provision} from ${provider}`);
  return `Release ${revision} is resolved${bound.join('')}.`;
}
