import { isIPv4 } from 'node:net';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { authorities, issuanceKey, issuances } from '../../resources/records/authority.ts';
import { backends } from '../../resources/records/backend.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { proxies } from '../../resources/records/proxy.ts';
import type { Document } from '../../resources/sdk/record.ts';
import { isServed, proxiesOf, type Route, routes } from '../../resources/records/route.ts';
import { type Upstream, upstreams } from '../../resources/records/upstream.ts';
import { mayExist } from '../../resources/removals.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import { sameKey, type Stage, type Step, type View } from '../../resources/sdk/stage.ts';
import { dateOf } from './certificate.ts';
import { proxyPaths } from './caddy/paths.ts';
import { probesOf, unanswered } from './probes.ts';

/** Points a node's proxy at what answers for one route. The new pointer is read back before the old one goes. */
export const upstreamStage: Stage<Upstream> = {
  reads: [nodes, authorities, instances, routes, backends, proxies, issuances],
  feedback: [profiles],
  writes: upstreams,
  sources: [sameKey(routes)],
  reconcile(key, { view, previous, now }) {
    const route = view.get(routes, key);
    if (!route || !isServed(route)) return withdrawn(view, key, previous);
    const { node, target } = route;
    const dial = dialOf(view, route);
    const wanted = dial ? [pointer(key, dial)] : [];
    const switched = wanted.every((shape) => shapeStatus(view, node, shape).state === 'ready');
    const others = remaining(view, key, previous).filter((other) => other !== dial);
    const kept = switched ? [] : others.filter((other) => isDeclared(pointer(key, other), previous));
    const shapes = [folder(key), ...wanted, ...kept.map((other) => pointer(key, other))];
    const trouble = proxyTrouble(view, key, route) ?? (dial ? unready(view, node, shapes) : nothingBehind(view, route));
    // Not before the way is there, or the first answer would be a failure. From then on for as long as it leads anywhere.
    const probes = dial ? probesOf(view, route).filter(({ shape }) => !trouble || isDeclared(shape, previous)) : [];
    const byNode = { [node]: shapes };
    for (const probe of probes) byNode[probe.node] = [...(byNode[probe.node] ?? []), probe.shape];
    const way = [...proxiesOf(route).map((name) => `the proxy on ${name}`), dial].join(', then ');
    return {
      value: {
        node,
        instance: 'instance' in target ? target.instance : undefined,
        dials: [...(dial ? [dial] : []), ...others],
        retired:
          route.retiring && route.names.every((it) => view.member(proxies, it.node, 'routes', key)?.loaded)
            ? true
            : undefined,
      },
      shapes: byNode,
      conditions: [
        trouble ??
          unanswered(view, route, probes, dial ?? '') ??
          ready('Serving', `${route.public ?? route.internal} goes to ${way}`),
        ...certified(view, route, now),
      ],
      wakeAt: route.certificate && route.certificate.expires > now ? route.certificate.expires : undefined,
    };
  },
};

/** The record stays while a pointer may, because the containers behind it wait for that. */
function withdrawn(view: View, key: string, previous: Document<Upstream> | undefined): Step<Upstream> {
  const last = previous?.value;
  if (!last || !view.get(profiles, last.node)?.connected) return 'gone';
  const dials = remaining(view, key, previous);
  if (dials.length === 0) return 'gone';
  const conditions = [notReady('Removing', `the proxy on ${last.node} is stopping requests to ${dials.join(', ')}`)];
  return { value: { ...last, dials }, shapes: {}, conditions };
}

function dialOf(view: View, { node, target }: Route): string | undefined {
  if ('port' in target) return view.derive(onMachine, `${node} ${target.port}`);
  const admitted = view.get(instances, target.instance)?.admitted;
  const endpoint = admitted?.endpoints[target.endpoint];
  if (endpoint && !endpoint.container)
    return admitted?.suspend ? undefined : view.derive(onMachine, `${node} ${endpoint.port}`);
  // By the containers that run, which during a rollout may be older than the endpoint's port and container.
  const listeners = Object.values(view.get(backends, target.instance)?.addresses ?? {});
  const listener = listeners.find(({ ports }) => Object.hasOwn(ports, target.endpoint));
  return listener && `${listener.address}:${listener.ports[target.endpoint]}`;
}

/** Loopback, unless the program listens on one other address alone. */
function onMachine(view: View, argument: string): string {
  const [node = '', port] = argument.split(' ');
  const listening = view.get(profiles, node)?.profile.listening ?? [];
  const addresses = listening.filter((it) => it.protocol === 'tcp' && it.port === Number(port)).map((it) => it.address);
  const loopback = addresses.some((address) => ['0.0.0.0', '::', '127.0.0.1'].includes(address));
  return `${(loopback ? undefined : addresses.find((address) => isIPv4(address))) ?? '127.0.0.1'}:${port}`;
}

function folder(key: string): Shape {
  const path = proxyPaths.upstream(key);
  return { id: shapeId.directory(path), type: 'directory', path };
}

function pointer(key: string, dial: string): Shape {
  const path = `${proxyPaths.upstream(key)}/${dial}`;
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content: '', needs: [{ id: folder(key).id }] };
}

function isDeclared({ id }: Shape, previous: Document<Upstream> | undefined): boolean {
  return previous?.operations?.some((it) => it.op === 'ensure' && it.shape.id === id) ?? false;
}

function remaining(view: View, key: string, previous: Document<Upstream> | undefined): string[] {
  const { node = '', dials = [] } = previous?.value ?? {};
  return dials.filter((dial) => mayExist(view, node, previous?.operations ?? [], pointer(key, dial).id));
}

function proxyTrouble(view: View, key: string, route: Route): Condition | undefined {
  for (const node of proxiesOf(route)) {
    const entry = view.member(proxies, node, 'routes', key);
    if (entry?.refusal) return entry.refusal;
    if (entry?.loaded) continue;
    return notReady('Loading', `the proxy on ${node} has not loaded it`, {
      waitsFor: { type: proxies.name, key: node },
    });
  }
  return undefined;
}

function nothingBehind(view: View, { target }: Route): Condition {
  const key = 'instance' in target ? target.instance : '';
  if (view.get(instances, key)?.admitted?.suspend) return ready('Suspended', `${key} is suspended, so nothing answers`);
  return notReady('NoBackend', `${key} has no healthy container to send requests to`, {
    waitsFor: { type: backends.name, key },
  });
}

/** It holds nothing up: the ACME server waits for a DNS record that may be somebody else's to make. */
function certified(view: View, { names, certificate }: Route, now: number): Condition[] {
  if (certificate) {
    const { secret, expires } = certificate;
    const valid = ready('Provided', `the certificate in the Secret ${secret} is valid until ${dateOf(expires)}`);
    const expired = notReady('Expired', `the certificate in the Secret ${secret} expired on ${dateOf(expires)}`, {
      fix: `cat fullchain.pem key.pem | mesh secret set ${secret}`,
    });
    return [{ ...(now < expires ? valid : expired), type: 'Certified' }];
  }
  const keys = names.flatMap(({ name, node, internal }) => (internal ? [] : [issuanceKey(node, name)]));
  const all = keys.flatMap(
    (key) => view.document(issuances, key)?.conditions?.filter(({ type }) => type === 'Certified') ?? [],
  );
  const worst = all.find(({ status }) => status !== 'True') ?? all[0];
  return worst ? [worst] : [];
}
