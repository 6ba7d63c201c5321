// Peers run only on lab machines. Whatever would call a cloud's metadata address or look for updates is switched off
// before a peer is put there. Each function gives the peer's version.
import { join } from 'node:path';
import { cached } from '../lab/cache.ts';
import { onPath } from '../lab/computer.ts';
import type { Machine } from '../lab/lab.ts';
import { offerDebian } from '../lab/packages.ts';
import { eventually } from '../support/eventually.ts';

const NOMAD_CONFIG = `
data_dir = "/var/lib/nomad"
bind_addr = "127.0.0.1"
disable_update_check = true
advertise {
  http = "127.0.0.1"
  rpc = "127.0.0.1"
  serf = "127.0.0.1"
}
consul {
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}
server {
  enabled = true
  bootstrap_expect = 1
}
client {
  enabled = true
  cpu_total_compute = 100000
  network_interface = "eth0"
  options = {
    "fingerprint.allowlist" = "arch,cgroup,cpu,host,memory,network,nomad,signal,storage"
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist" = "docker"
  }
}
plugin "docker" {
  config {
    gc { image = false }
  }
}
`;

export async function compose(machine: Machine): Promise<string> {
  await install(machine, 'docker-compose');
  return (await machine.run('docker compose version')).stdout;
}

export async function swarm(machine: Machine): Promise<string> {
  await machine.run(['docker', 'swarm', 'init', `--advertise-addr=${machine.address}`]);
  return (await machine.run('docker --version')).stdout;
}

export async function nomad(machine: Machine): Promise<string> {
  if (!onPath('micromamba')) throw new Error('it comes from conda-forge, and micromamba is not on PATH');
  const recipe = `
    micromamba create --quiet --yes --prefix "$work/nomad" --override-channels --channel conda-forge 'nomad=1.11'
    cp -L "$work/nomad/bin/nomad" "$out"`;
  await machine.write('/etc/nomad.hcl', NOMAD_CONFIG);
  await machine.copy(join(await cached('tool-nomad', recipe), 'nomad'), '/usr/local/bin/nomad');
  const env = { CHECKPOINT_DISABLE: '1' };
  const agent = machine.spawn('exec nomad agent -config=/etc/nomad.hcl', { env });
  const isReady = 'nomad node status -self -verbose | grep -E "^docker +true +true"';
  await eventually(() => machine.run(isReady, { env }), { timeout: 40_000, interval: 500 }).catch(async () => {
    await agent.stop();
    throw new Error(`its agent does not start:\n${agent.log().slice(-1500)}`);
  });
  return (await machine.run('nomad version', { env })).stdout;
}

/** Its daemons never start, and our policy leaves out the stock one, whose inventory asks about clouds. */
export async function cfengine(machine: Machine): Promise<string> {
  await install(machine, 'cfengine3', 'python3');
  await machine.run(`set -e; cd /var/lib/cfengine3; mkdir -p modules/packages
    install /usr/share/cfengine3/masterfiles/modules/packages/vendored/apt_get.mustache modules/packages/apt_get`);
  return (await machine.run('cf-agent --version')).stdout;
}

export async function puppet(machine: Machine): Promise<string> {
  const blocklist = ['ec2_metadata', 'ec2_userdata', 'az_metadata', 'gce', 'cloud'];
  await machine.write('/etc/facter/facter.conf', JSON.stringify({ facts: { blocklist } }));
  await install(machine, 'puppet-agent');
  return (await machine.run('puppet --version')).stdout;
}

async function install(machine: Machine, ...names: string[]) {
  await machine.write('/usr/sbin/policy-rc.d', '#!/bin/sh\nexit 101\n');
  await offerDebian(machine, names);
  const options = ['-qy', '--no-install-recommends', '-o', 'Dpkg::Options::=--force-confold'];
  await machine.run(['apt-get', ...options, 'install', ...names], { env: { DEBIAN_FRONTEND: 'noninteractive' } });
}
