import { type Draft, freeName, type Service } from '../draft.ts';
import type { Field } from '../field.ts';
import type { Project } from './project.ts';

interface Port {
  field: Field;
  port: number;
  /** How many ports it has, from `port` on. */
  count: number;
  protocol: string;
  published?: number;
  address?: string;
}

/** Shorter ranges become an endpoint for each port, and longer ones several ranges. */
const RANGE = { least: 5, most: 1024 };
const SHORT = /^(?:(?:(.*):)?([\d-]*):)?([\d-]+)(?:\/(\w+))?$/;

export function carryPorts({ draft }: Project, service: Service): void {
  const read = (key: string): Port[] =>
    service.field
      .get(key)
      ?.items()
      .flatMap((it) => portsOf(draft, it, key)) ?? [];
  const ports: Port[] = [];
  for (const port of [...read('ports'), ...read('expose')]) {
    const same = ports.find(
      (it) =>
        it.port === port.port &&
        it.count === port.count &&
        it.protocol === port.protocol &&
        [it.published, undefined].includes(port.published),
    );
    if (!same) ports.push(port);
    else if (port.published && isEverywhere(port.address)) same.address = undefined;
  }
  if (service.spec.once) {
    for (const { field } of ports.filter(({ published }) => published))
      draft.notes.add('dropped', field, 'a container that runs once publishes no port');
    return;
  }
  for (const each of ports) {
    const { port, count, protocol } = each;
    const udp = protocol === 'udp';
    const stem = ports.length === 1 ? service.name : `${service.name.slice(0, 48)}-${port}${udp ? '-udp' : ''}`;
    const name = freeName(stem, (it) => Object.hasOwn(draft.endpoints, it));
    draft.endpoints[name] = {
      container: service.name,
      port: count > 1 ? `${port}-${port + count - 1}` : port,
      protocol: udp ? 'udp' : undefined,
    };
    bind(draft, service, name, each);
  }
}

function bind(
  draft: Draft,
  { spec }: Service,
  name: string,
  { field, port, count, protocol, published, address }: Port,
): void {
  if (published === undefined) return;
  const wanted = spec.hostNetwork ? port : published;
  if (wanted !== published) draft.notes.add('dropped', field, `on the machine's network it stays port ${port}`);
  const sibling = Object.entries(draft.bindings).find(([other, binding]) => {
    const endpoint = draft.endpoints[other]!;
    const own = rangeOf(String(endpoint.port))!;
    const first = binding.port ?? own[0]!;
    return first < wanted + count && wanted < first + own.length && (endpoint.protocol ?? 'tcp') === protocol;
  });
  const holder = sibling?.[0] ?? draft.destination.holderOf(wanted, count, protocol);
  if (holder) {
    const fix = `Give the endpoint ${name} a \`reach\` and another \`port\` in the assignment, or a \`label\` for a route.`;
    return draft.notes.add('blocks', field, `port ${wanted} is not published, as ${holder} has it`, fix);
  }
  const open = isEverywhere(address) || spec.hostNetwork;
  draft.bindings[name] = { reach: open ? 'public' : 'machine', port: wanted === port ? undefined : wanted };
  if (!open && !['127.0.0.1', '::1', 'localhost'].includes(address!)) {
    const fix = `Set the \`reach\` of ${name} in the assignment to mesh, lan or public.`;
    draft.notes.add(
      'blocks',
      field,
      `a port cannot be published on ${address} alone, so it reaches only the machine`,
      fix,
    );
  }
}

function portsOf(draft: Draft, field: Field, key: string): Port[] {
  const [address, outer, inner, protocol = 'tcp'] = field.isMap
    ? ['host_ip', 'published', 'target', 'protocol'].map((it) => field.get(it)?.text())
    : (SHORT.exec(field.text())?.slice(1) ?? []);
  // These only describe the port, or matter to Swarm alone.
  if (field.isMap) for (const it of ['name', 'app_protocol', 'mode']) field.get(it);
  const refuse = (cause: string, fix?: string): [] => (draft.notes.add('dropped', field, cause, fix), []);
  const random = !outer || outer === '0';
  const [targets, published] = [rangeOf(inner), random ? [] : rangeOf(outer)];
  if (!targets || !published || (targets.length > 1 && !random && published.length !== targets.length))
    return refuse('this is not a port mapping', 'Write [ADDRESS:]PUBLISHED:PORT[/udp], with ranges of equal length.');
  if (!/^(tcp|udp)$/i.test(protocol)) return refuse('only tcp and udp can be published');
  if (random && key === 'ports') {
    const fix = 'Give its endpoint a `reach` and a `port` in the assignment.';
    draft.notes.add('differs', field, 'no port is picked at random, so it is not published', fix);
  } else if (published.length > targets.length)
    draft.notes.add('differs', field, `it is always published on ${published[0]}`);
  const on = address?.replace(/^\[(.*)\]$/, '$1');
  const step = targets.length < RANGE.least ? 1 : RANGE.most;
  return targets.flatMap((port, at) => {
    if (at % step > 0) return [];
    const count = Math.min(step, targets.length - at);
    return { field, port, count, protocol: protocol.toLowerCase(), published: published[at], address: on };
  });
}

function rangeOf(text = ''): number[] | undefined {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const [from, to] = [Number(first), Number(last)];
  return from >= 1 && from <= to && to <= 65535
    ? Array.from({ length: to - from + 1 }, (_, at) => from + at)
    : undefined;
}

function isEverywhere(address: string | undefined): boolean {
  return !address || address === '0.0.0.0' || address === '::';
}
