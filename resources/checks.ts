// What the nodes' checks are called and what they print, for the controllers that declare them and for `mesh doctor`.
import { allowCommand, type Firewall } from './firewalls.ts';
import { shapeId } from './shapes/id.ts';

export const checkIds = {
  /** Runs by itself, and answers from memory while nothing that names depend on has changed. */
  standing: shapeId.action('names-check'),
  /** The same, afresh, when called. */
  names: shapeId.action('names-check-now'),
  /** Ends once the runtime has the resolver. No container starts before it. */
  dnsGate: shapeId.action('resolver-runtime-told'),
  /** Called with `reach overlay|direct ADDRESS[/MTU]...` or `connect NETWORK HOST PORT`. */
  probe: shapeId.action('network-probe'),
};

/** The verdict, and no fault, where no upstream DNS server has ever answered. */
export const ISOLATED = 'isolated';

/** One line of a check's output: `VERDICT SUBJECT [DETAIL]`. A verdict other than `ok` is the layer at fault. */
export interface Finding {
  verdict: string;
  subject: string;
  detail: string;
}

export interface Diagnosis {
  layer: 'resolver' | 'machine' | 'runtime' | 'filter' | 'upstream' | 'check';
  reason: string;
  message: string;
  fix: string;
}

export interface Checked {
  node: string;
  runtime?: { name: 'docker' | 'podman'; swarm?: boolean };
  serviceManager?: 'systemd' | 'openrc';
  firewall?: Firewall;
}

export function parseFindings(output: string): Finding[] {
  return output.split('\n').flatMap((line) => {
    const [, verdict, subject, detail = ''] = /^([a-z]+) (\S+)(?: (.*))?$/.exec(line.trim()) ?? [];
    return verdict && subject ? [{ verdict, subject, detail }] : [];
  });
}

/** The subject of a finding about names: the machine itself, or a container network. */
export function placeOf(subject: string): string {
  if (subject === '-') return 'the machine';
  return subject === 'bridge' || subject === 'podman' ? 'the default network' : `network ${subject}`;
}

export function restartCommand(service: string, manager: Checked['serviceManager']): string {
  return manager === 'openrc' ? `rc-service ${service} restart` : `systemctl restart ${service}`;
}

/** Explains a finding about names that is not `ok`. */
export function diagnose({ verdict, subject, detail }: Finding, checked: Checked): Diagnosis {
  const { node, serviceManager, firewall, runtime } = checked;
  const restartResolver = `\`${restartCommand('mesh-resolver', serviceManager)}\` on ${node}`;
  const query = `a query from ${subject === '-' ? '' : `a container on ${placeOf(subject)} of `}${node}`;
  // Neither filters what the machine sends itself.
  const ownFirewall = subject === '-' ? undefined : firewall;
  switch (verdict) {
    case 'resolver':
      return {
        layer: 'resolver',
        reason: 'ResolverSilent',
        message: `The resolver on ${node} does not answer, even to the machine itself`,
        fix: `Run ${restartResolver}, and read its log if that does not help.`,
      };
    case 'interface':
      return {
        layer: 'resolver',
        reason: 'AnswersByInterface',
        message: `The resolver answers by interface, not by address: it receives ${query}, and ignores it`,
        fix: `Stop any dnsmasq with interface= or local-service that stands in for ours, then run ${restartResolver}.`,
      };
    case 'filter':
      return {
        layer: 'filter',
        reason: 'QueryFiltered',
        message: `${ownFirewall ?? 'A filter'} drops ${query} before it reaches the resolver`,
        fix: ownFirewall
          ? `Run \`${allowCommand(ownFirewall, { containers: runtime?.name })}\` on ${node}.`
          : `Find the rule with \`nft list ruleset\` on ${node}, and let port 53 in from lo and container bridges.`,
      };
    case 'upstream':
      return {
        layer: 'upstream',
        reason: 'UpstreamsSilent',
        message: `No upstream DNS server answers ${node} any more (${detail}), so only the mesh's names resolve there`,
        fix: `Check the connection of ${node} and its DNS servers, or list others as \`upstreams\` in the Mesh.`,
      };
    case 'machine':
      return {
        layer: 'machine',
        reason: 'MachineNotPointed',
        message: `The resolver on ${node} answers, but the machine's own look-ups do not reach it`,
        fix: `See what else manages /etc/resolv.conf on ${node}, and that /etc/nsswitch.conf lists dns or resolve.`,
      };
    case 'runtime':
      return diagnoseRuntime(placeOf(subject), checked);
    default:
      return {
        layer: 'check',
        reason: 'CouldNotCheck',
        message: `Names could not be checked on ${placeOf(subject)} of ${node}: ${detail || verdict}`,
        fix: `See that the runtime on ${node} can start a container, then run \`mesh doctor ${node}\`.`,
      };
  }
}

function diagnoseRuntime(place: string, { node, runtime, serviceManager }: Checked): Diagnosis {
  const symptom = `a new container on ${place} does not get the mesh's resolver`;
  if (runtime?.name === 'podman') {
    return {
      layer: 'runtime',
      reason: 'RuntimeNotTold',
      message: `Podman on ${node} ignores our dns_servers: ${symptom}`,
      fix: `Remove dns_servers from the other files in /etc/containers/containers.conf.d on ${node}.`,
    };
  }
  const effect = runtime?.swarm
    ? 'On a swarm member that restarts its containers, so pick the moment.'
    : 'Running containers live through it; restart those on the default network that need mesh names.';
  return {
    layer: 'runtime',
    reason: 'RestartOwed',
    message: `Docker on ${node} has not been restarted since it was told the resolver: ${symptom}`,
    fix: `Run \`${restartCommand('docker', serviceManager)}\` on ${node}. ${effect}`,
  };
}
