import type { Family } from '../family.ts';
import { type PackageManager, type Runner, strict, toTheEnd } from '../packages/manager.ts';
import { run } from '../program.ts';
import { Setback } from '../setback.ts';
import { obstacles } from './obstacles.ts';

export const family: Family = {
  packages: () => apk(run),
  buildxPackage: 'docker-cli-buildx',
  trustStore: {
    anchors: '/usr/local/share/ca-certificates',
    update: 'update-ca-certificates',
    bundle: '/etc/ssl/certs/ca-certificates.crt',
  },
  podmanServices: ['cgroups'],
  libc: 'musl',
  obstacles,
};

const reasons = {
  Locked: /Unable to lock database/,
  NotFound: /\(no such package\)/,
  DownloadFailed: /package mentioned in index not found|temporary error|network error|remote server returned error/i,
};

/** Alpine's packages neither start nor enable their services. */
export function apk(runner: Runner): PackageManager {
  const must = strict(reasons, runner);
  const simulate = async (verb: string, names: string[]) => {
    const output = await must(['apk', verb, '--simulate', '--', ...names]);
    return [...output.matchAll(/^\(\s*\d+\/\d+\) (\w+) ([^\s@]+)/gm)].map(([, step, name = '']) => ({ step, name }));
  };
  return {
    // A name that ends in .apk would be taken for a file.
    names: /^[a-zA-Z0-9][\w.+-]{0,200}(?<!\.apk)$/,
    upgrade: 'apk upgrade',

    async installed(names) {
      const listed = (await must(['apk', 'info', '--verbose', '--no-network'])).matchAll(/^(\S+)-(\d[^\s-]*-r\d+)/gm);
      const versions = new Map([...listed].map(([, name = '', version = '']) => [name, version]));
      const providers = new Map<string, string>();
      for (const name of names.filter((one) => !versions.has(one))) {
        // Asked for a name that another package provides, it prints that package.
        const { code, stdout } = await runner(['apk', 'info', '--installed', '--no-network', '--', name]);
        if (code === 0 && stdout.trim()) providers.set(name, stdout.trim().split('\n')[0]!);
      }
      return { versions, providers };
    },

    async refresh() {
      await must(['apk', 'update']);
    },

    async plan(names) {
      const steps = await simulate('add', names);
      return {
        adds: steps.filter(({ step }) => step === 'Installing').map(({ name }) => name),
        disturbs: steps.filter(({ step }) => step !== 'Installing').map(({ name }) => name),
      };
    },

    async install(names) {
      await must(...toTheEnd(['apk', 'add', '--no-progress', '--', ...names]));
    },

    // `del` only drops the request for a package. apk then removes whatever nothing needs.
    async remove({ requested, declared }) {
      const { versions, providers } = await this.installed(requested);
      const going = requested.filter((name) => versions.has(name) || providers.has(name));
      if (going.length === 0) return;
      const steps = await simulate('del', going);
      const other = steps.find(({ step }) => step !== 'Purging');
      if (other) {
        const message = `apk would also change ${other.name}`;
        throw new Setback({ state: 'failed', reason: 'WouldDisturb', message, fix: 'Run `apk fix` on the node.' });
      }
      const wanted = steps.map(({ name }) => name).filter((name) => declared.includes(name));
      if (wanted.length > 0) await this.install(wanted);
      await must(...toTheEnd(['apk', 'del', '--no-progress', '--', ...going]));
    },
  };
}
