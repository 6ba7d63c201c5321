// Each tool's ordinary way to keep files, services and packages.
import { renameSync, rmSync } from 'node:fs';
import { callHost } from '../../../runtime/host/client.ts';
import { meshRemoved, run, save, store } from './commands.ts';

export interface Work {
  name: string;
  folder: string;
  /** Path to text. */
  files: Record<string, string>;
  services: string[];
  packages: string[];
}

export interface Keeper {
  /** Writes its description of the work, which is not timed. */
  describe(work: Work): void;
  apply(work: Work): Promise<unknown>;
  /** Checks all of it again. */
  again(work: Work): Promise<unknown>;
  unit(service: string): string;
  remove(work: Work): Promise<unknown>;
}

const UNIT = '[Service]\nExecStart=/usr/bin/sleep infinity\n\n[Install]\nWantedBy=multi-user.target\n';
const unitPath = (service: string) => `/etc/systemd/system/${service}.service`;

/** One module with the files and the packages, and one for each service. */
const mesh: Keeper = {
  describe({ name, files, services, packages }) {
    const module = (module: string, spec: object) => {
      const head = (kind: string) => ({ apiVersion: 'mesh/v1', kind, metadata: { name: module } });
      save(`/srv/draft/${module}/module.yaml`, JSON.stringify({ ...head('Module'), spec }));
      save(`/srv/draft/${module}.yaml`, JSON.stringify({ ...head('Assignment'), spec: { module, node: 'ace' } }));
    };
    module(name, { packages });
    for (const [path, text] of Object.entries(files)) save(`/srv/draft/${name}/files${path}`, text);
    for (const service of services) {
      module(service, {});
      save(`/srv/draft/${service}/daemon/run`, '#!/bin/sh\nexec sleep infinity\n', 0o755);
    }
  },
  apply({ name }) {
    renameSync('/srv/draft', `${store}/${name}`);
    return run('mesh', 'wait', '--all', '--timeout=120s');
  },
  again: () => callHost('sweep'),
  unit: (service) => `mesh-daemon-${service}`,
  remove({ name, services }) {
    rmSync(`${store}/${name}`, { recursive: true });
    return meshRemoved([name, ...services]);
  },
};

const cfengine = peer(['cf-agent', '--no-lock', '--file=/srv/peer/policy.cf'], ({ files, services, packages }) => {
  const all = { ...files, ...Object.fromEntries(services.map((service) => [unitPath(service), UNIT])) };
  const file = ([path, text]: string[]) => `"${path}" create => "true", content => "${text}", perms => m("644");`;
  const policy = `
    body common control {
      bundlesequence => { "main" };
      inputs => { "/usr/share/cfengine3/masterfiles/lib/stdlib.cf" };
    }
    body package_module apt {
      module_path => "/var/lib/cfengine3/modules/packages/apt_get";
      interpreter => "/usr/bin/python3";
      query_installed_ifelapsed => "60";
      query_updates_ifelapsed => "1440";
    }
    bundle agent main {
      files: ${Object.entries(all).map(file).join('\n')}
      packages: ${packages.map((name) => `"${name}" policy => "present", package_module => apt;`).join('\n')}
      services: ${services.map((name) => `"${name}" service_policy => "start";`).join('\n')}
    }`;
  save('/srv/peer/policy.cf', policy, 0o600);
});

const puppet = peer(['puppet', 'apply', '/srv/peer/site.pp'], ({ folder, files, services, packages }) => {
  const file = ([path, text]: string[]) => `file { '${path}': content => '${text}', mode => '0644' }`;
  const service = (name: string) => `service { '${name}': ensure => running, enable => true, provider => systemd }`;
  const manifest = [
    `file { '${folder}': ensure => directory }`,
    ...Object.entries(files).map(file),
    ...packages.map((name) => `package { '${name}': ensure => installed }`),
    ...services.map((name) => `${file([unitPath(name), UNIT])} -> ${service(name)}`),
  ];
  save('/srv/peer/site.pp', manifest.join('\n'));
});

export const keepers: Record<string, Keeper> = { mesh, cfengine, puppet };

function peer([program, ...args]: string[], describe: Keeper['describe']): Keeper {
  const apply = () => run(program!, ...args);
  async function remove({ folder, services }: Work) {
    await run('systemctl', 'disable', '--now', ...services);
    for (const path of [folder, ...services.map(unitPath)]) rmSync(path, { recursive: true });
    await run('systemctl', 'daemon-reload');
  }
  return { describe, apply, again: apply, unit: (service) => service, remove };
}
