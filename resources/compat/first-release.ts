// Hosts of the first release (capability 0) ship no content of their own, so the control plane sends it. Nothing in this
// folder may change: an upgrade would rewrite it on those nodes. It goes when that release is no longer supported.
import type { MachineFacts } from '../profile.ts';
import type { ResolvConf, ScriptName } from '../shapes/builtin.ts';
import filter from './scripts/filter.json' with { type: 'json' };
import overlay from './scripts/overlay.json' with { type: 'json' };
import probe from './scripts/probe.json' with { type: 'json' };
import check from './scripts/resolver-check.json' with { type: 'json' };
import docker from './scripts/resolver-docker.json' with { type: 'json' };
import gate from './scripts/resolver-gate.json' with { type: 'json' };
import serve from './scripts/resolver-serve.json' with { type: 'json' };
import shutdown from './scripts/shutdown.json' with { type: 'json' };
import trust from './scripts/trust.json' with { type: 'json' };

const scripts: Partial<Record<ScriptName, string[]>> = {
  'resolver/serve': serve,
  'resolver/check': check,
  'resolver/docker': docker,
  'resolver/gate': gate,
  'overlay/overlay': overlay,
  'filter/filter': filter,
  probe,
  trust,
  shutdown,
};

export function frozenScript(name: ScriptName): string {
  const lines = scripts[name];
  if (!lines) throw new Error(`hosts of the first release have no script ${name}`);
  return lines.join('\n');
}

export function frozenResolvConf({ fallbacks, search }: ResolvConf, { os }: MachineFacts): string {
  const servers = ['127.0.0.1', ...(os.family === 'alpine' ? [] : fallbacks.slice(0, 2))];
  return [
    '# Written by Meshwright, which puts the former file back when the resolver is removed.',
    ...servers.map((server) => `nameserver ${server}`),
    ...(search.length > 0 ? [`search ${search.join(' ')}`] : []),
    '',
  ].join('\n');
}

/** What a later host would have reported. */
export function frozenPodmanServices({ os }: MachineFacts): string[] {
  return os.family === 'alpine' ? ['cgroups'] : [];
}

/** Such a host does not say that Debian has had Docker's command in a package of its own since 13. */
export function frozenRuntimePackages(names: string[], { os }: MachineFacts): string[] {
  const split = ['debian', 'raspbian'].includes(os.id) && !(parseInt(os.version ?? '', 10) < 13);
  return split && names.includes('docker.io') ? [...new Set([...names, 'docker-cli'])] : names;
}

/** Byte for byte as that release wrote it, since any other text would restart dnsmasq. */
export function frozenDnsmasqConf(address: string, suffix: string, upstreams: string[], search: string[]): string {
  return [
    '# Written by Meshwright.',
    "# By address: with interface=, a container's query would be dropped for arriving on a bridge.",
    `listen-address=127.0.0.1,${address}`,
    'bind-dynamic',
    'no-hosts',
    'no-resolv',
    'cache-size=1000',
    'dns-forward-max=1000',
    'conf-file=/etc/mesh/resolver/names.conf',
    ...upstreams.map((upstream) => `server=${upstream}`),
    ...search.filter((domain) => domain.endsWith(`.${suffix}`)).map((domain) => `server=/${domain}/#`),
    '',
  ].join('\n');
}
