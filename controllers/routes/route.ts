import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { active, instances, instancesByAssignment } from '../../resources/records/instance.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { resources, wanted } from '../../resources/records/resource.ts';
import { poolOf, type Route, routes, routesByName } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import type { Stage, Step, View } from '../../resources/sdk/stage.ts';
import { compose } from './compose.ts';
import { ownCertificate } from './own-certificate.ts';
import { routeSources, targetNodes, type ResolvedRoute, resolveRoute } from './spec.ts';

export const routeStage: Stage<Route> = {
  reads: [resources.Route, resources.Assignment, resources.Secret, settings, nodes, instances, seats],
  writes: routes,
  sources: routeSources,
  reconcile(key, { view, previous, tools }) {
    if (!view.get(settings, 'mesh')) return {};
    if (!key.includes('.')) return leadingNowhere(view, key);
    const routeSpec = resolveRoute(view, key);
    if (!routeSpec) return 'gone';
    const { route, refusal: unfit } = compose(view, routeSpec);
    const { certificate, refusal: uncertified } = ownCertificate(view, tools, routeSpec, route);
    const refusal = unfit ?? uncertified ?? nameConflict(view, routeSpec, route);
    const instance = 'instance' in route.target ? view.get(instances, route.target.instance) : undefined;
    const retiring = instance?.unwanted?.retiring === undefined ? undefined : true;
    if (!refusal)
      return { value: { ...route, certificate, retiring }, state: 'named', conditions: conditionsOf(route) };
    const standing = previous?.value && stillStands(view, previous.value, route) ? previous.value : undefined;
    return {
      value: standing ?? { ...route, names: [], hops: [], dns: [] },
      state: 'refused',
      conditions: [standing ? { ...refusal, message: `${refusal.message}; it stays as it was` } : refusal],
    };
  },
};

/** A route of each pool that has this name, so that a pool of a thousand is not read a thousand times. */
function holdersOf(view: View, name: string): { key: string; pool: string; from: Route['from'] }[] {
  const byPool = new Map<string, ReturnType<typeof holdersOf>[number]>();
  for (const { key, value } of view.find(routesByName, name)) {
    const pool = poolOf(value);
    if (!byPool.has(pool)) byPool.set(pool, { key, pool, from: value.from });
  }
  return [...byPool.values()];
}

/** A name stays with the route that has it for as long as that one asks for it, so that two can also swap names. */
function nameConflict(view: View, routeSpec: ResolvedRoute, route: Route): Condition | undefined {
  for (const { name } of route.names) {
    const rival = rivalsFor(view, name, route).find(({ key }) => asksFor(view, key, name));
    if (!rival) continue;
    const listed = routeSpec.hosts.indexOf(name);
    return notReady('NameTaken', `${name} is already a name of ${rival.from.kind} ${rival.from.name}`, {
      at: listed < 0 ? routeSpec.at('label') : routeSpec.at('hosts', listed),
      fix: listed < 0 ? 'Give one of the two another `label`.' : 'Remove it from one of the two.',
    });
  }
  return undefined;
}

function rivalsFor(view: View, name: string, route: Route): ReturnType<typeof holdersOf> {
  return view.derive(holdersOf, name).filter(({ pool }) => pool !== poolOf(route));
}

function asksFor(view: View, key: string, name: string): boolean {
  const routeSpec = resolveRoute(view, key);
  return routeSpec !== undefined && compose(view, routeSpec).route.names.some((asked) => asked.name === name);
}

/** A bad edit leaves the last good names served, as long as the way to them is still there. */
function stillStands(view: View, last: Route, route: Route): boolean {
  const sameWay = last.serving === route.serving && last.hops.length <= route.hops.length;
  if (last.names.length === 0 || !sameWay || last.unserved !== route.unserved) return false;
  return last.names.every(({ name }) => rivalsFor(view, name, route).length === 0);
}

function conditionsOf({ names, serving, unserved }: Route): Condition[] {
  if (names.length === 0) return [ready('Unrouted', 'its reach is team, so it has no name and no proxy serves it')];
  const named = ready('Named', `named ${names.map(({ name }) => name).join(', ')}`);
  if (!unserved) return [named, { type: 'Served', status: 'True', reason: 'Proxy', message: `${serving} serves it` }];
  const fix = unserved.includes('mesh-ingress')
    ? 'Assign hub with `holds: [mesh-ingress]`, or give the Node `ingress: {mode: edge}`.'
    : 'Assign caddy to that node, with `holds: [mesh-proxy]`.';
  return [
    named,
    { type: 'Served', status: 'False', reason: 'NoProxy', message: `nothing serves it: ${unserved}`, fix },
  ];
}

function leadingNowhere(view: View, name: string): Step<Route> {
  const spec = wanted(view, 'Route', name)?.spec;
  if (!spec || targetNodes(view, spec).length > 0) return 'gone';
  const { to, reach = 'mesh' } = spec;
  const from = { kind: 'Route', name } as const;
  const target = { port: 'port' in to ? to.port : 0 };
  const value = { from, node: '', target, reach, serving: '', internal: '', names: [], hops: [], dns: [] };
  const refuse = (field: string, message: string, fix: string): Step<Route> => {
    const at = { ...from, path: ['spec', 'to', field] };
    return { value, state: 'refused', conditions: [notReady('NoTarget', message, { at, fix })] };
  };
  if ('node' in to) return refuse('node', `there is no Node ${to.node}`, 'Add it, or name another.');
  if (!wanted(view, 'Assignment', to.assignment)) {
    return refuse('assignment', `there is no Assignment ${to.assignment}`, 'Add it, or name another.');
  }
  const found = view.find(instancesByAssignment, to.assignment);
  const admitted = found.map((instance) => active(instance.value)).find(Boolean);
  if (admitted) {
    const known = Object.keys(admitted.endpoints).join(', ');
    const fix = known ? `Name one of: ${known}.` : 'Add one under `endpoints` in its module.';
    return refuse('endpoint', `${to.assignment} has no endpoint "${to.endpoint}"`, fix);
  }
  const waitsFor = found[0] && { type: instances.name, key: found[0].key };
  const conditions = [notReady('NoInstance', `${to.assignment} runs on no node yet`, { waitsFor })];
  return { value, state: 'waiting', conditions };
}
