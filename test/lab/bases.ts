// A machine's disk is a stack of cached layers, each a real `apt-get install` on top of those below. So a machine
// without Docker has no trace of it, not even in dpkg's database.
import { statSync } from 'node:fs';
import { execa } from 'execa';
import { cached, quote } from './cache.ts';

export interface System {
  base?: 'systemd' | 'openrc';
  runtime?: 'docker' | 'podman' | 'none';
  /** Debian 12 in place of 13. It has Docker 20.10. */
  release?: 'bookworm';
  /** Takes Docker from Debian's testing suite, which has 28 or later. */
  newestDocker?: boolean;
  /** Gives Podman netavark and aardvark-dns 1.4, as Ubuntu 24.04 has. */
  oldNetavark?: boolean;
  /** What /etc/os-release claims. The root stays Debian's, but `arch` has pacman and `fedora` has dnf. */
  os?: 'arch' | 'alpine' | 'fedora';
  /** Gives `fedora` dnf5 as well, from Debian's unstable suite. */
  dnf5?: boolean;
  /** Runs systemd-resolved, with /etc/resolv.conf as its symlink. */
  resolved?: boolean;
  /** Further Debian packages. */
  packages?: string[];
}

/** Folders, topmost first. */
export type Layers = string[];

const everywhere = `iproute2 iptables nftables dnsmasq-base wireguard-tools wireguard-go caddy curl ca-certificates
  procps busybox-static bind9-dnsutils iputils-ping libstdc++6`;

const needlessUnits = `systemd-modules-load.service systemd-sysctl.service systemd-binfmt.service systemd-pstore.service
  systemd-logind.service systemd-random-seed.service systemd-remount-fs.service systemd-hwdb-update.service
  systemd-journal-catalog-update.service systemd-update-done.service systemd-firstboot.service ldconfig.service
  getty.target getty-static.service console-getty.service e2scrub_reap.service proc-sys-fs-binfmt_misc.automount
  dev-hugepages.mount dev-mqueue.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount
  sys-fs-fuse-connections.mount tmp.mount apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer
  e2scrub_all.timer fstrim.timer systemd-tmpfiles-clean.timer`;

const additions = {
  systemd: {
    packages: 'systemd systemd-sysv dbus',
    then: `systemctl -q disable caddy; systemctl -q mask ${words(needlessUnits)}; : >/etc/machine-id`,
  },
  openrc: {
    packages: 'openrc sysvinit-core pacman-package-manager makepkg libarchive-tools zstd',
    // The stock runlevels check, remount and unmount file systems, which here belong to the computer outside.
    then: `find /etc/runlevels -mindepth 2 -delete; sed -i /getty/d /etc/inittab; echo 'rc_sys="lxc"' >>/etc/rc.conf`,
  },
  docker: {
    packages: 'docker.io docker-cli',
    then: 'if command -v rc-update; then rc-update add docker default; fi',
  },
  podman: { packages: 'podman crun netavark aardvark-dns catatonit', then: '' },
  pacman: { packages: 'pacman-package-manager makepkg libarchive-tools zstd', then: '' },
  dnf: { packages: 'dnf rpm createrepo-c', then: '' },
  resolved: { packages: 'systemd-resolved', then: '' },
};

/** Before 13, Debian's docker.io brings its command itself. */
const oldDocker = { ...additions.docker, packages: 'docker.io' };

const netavark14 = {
  packages: 'iptables',
  then: `echo 'deb http://deb.debian.org/debian bookworm main' >/etc/apt/sources.list.d/old.list
    apt-get -q -o Acquire::Languages=none --error-on=any update
    apt-get -qy --no-install-recommends --no-remove --allow-downgrades install netavark/bookworm aardvark-dns/bookworm
    rm /etc/apt/sources.list.d/old.list`,
};

/** The index is good for a week. Whether an older one, as a mirror may have, is taken is this computer's setting. */
async function fromSuite(suite: string, names: string[]): Promise<{ packages: string; then: string }> {
  const { stdout } = await execa('apt-config', ['dump', '--format=-o %f=%v%n', 'Acquire::Check-Valid-Until']);
  return {
    packages: 'iptables',
    then: `echo 'deb http://deb.debian.org/debian ${suite} main' >/etc/apt/sources.list.d/testing.list
      apt-get -q -o Acquire::Languages=none ${stdout} --error-on=any update
      apt-get -qy --no-install-recommends install ${names.join(' ')}
      rm /etc/apt/sources.list.d/testing.list`,
  };
}

export async function layersOf(system: System): Promise<Layers> {
  const { base = 'systemd', runtime = 'none', release, newestDocker, oldNetavark, os, resolved, packages } = system;
  if (resolved && base !== 'systemd') throw new Error('`resolved` needs the systemd base.');
  let layers = await add(await core(release), base, additions[base]);
  const stockDocker = release ? oldDocker : additions.docker;
  const docker = newestDocker ? await fromSuite('forky', ['docker.io/forky', 'docker-cli/forky']) : stockDocker;
  if (runtime !== 'none') layers = await add(layers, runtime, runtime === 'docker' ? docker : additions.podman);
  if (oldNetavark) layers = await add(layers, 'netavark', netavark14);
  if (os === 'arch' && base === 'systemd') layers = await add(layers, 'pacman', additions.pacman);
  if (os === 'fedora') layers = await add(layers, 'dnf', additions.dnf);
  if (system.dnf5) layers = await add(layers, 'dnf5', await fromSuite('sid', ['dnf5']));
  if (resolved) layers = await add(layers, 'resolved', additions.resolved);
  if (packages?.length) layers = await add(layers, 'extra', { packages: packages.join(' '), then: '' });
  return layers;
}

export async function core(release = 'trixie'): Promise<Layers> {
  const recipe = `mmdebstrap --variant=minbase --include=${words(everywhere).replaceAll(' ', ',')} \\
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \\
    --dpkgopt='path-exclude=/usr/share/doc/*' ${release} "$out"`;
  return [await cached('core', recipe)];
}

/** A layer that holds only the `node` that runs this. */
export function nodeLayer(): Promise<string> {
  const identity = `${process.version} ${statSync(process.execPath).size}`;
  return cached('node', `install -D ${quote(process.execPath)} "$out/usr/local/bin/node" # ${identity}`);
}

/** Recipe lines that run `script` in `layers` with Debian's archive at hand. Its changes land in `upper`. */
export function withArchive(layers: Layers, upper: string, script: string): string {
  return `
    root=$work/root
    mkdir -p "$root" "$work/overlay" "${upper}"
    mount -t overlay overlay -o "lowerdir=${layers.join(':')},upperdir=${upper},workdir=$work/overlay" "$root"
    mount -t proc proc "$root/proc"
    for folder in run tmp var/lib/apt/lists var/cache/apt; do mount -t tmpfs tmpfs "$root/$folder"; done
    rm -f "$root/etc/resolv.conf" && cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
    printf '#!/bin/sh\\nexit 101\\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
    chroot "$root" apt-get -q -o Acquire::Languages=none --error-on=any update
    chroot "$root" sh -ec ${quote(script)}
    rm "$root/usr/sbin/policy-rc.d"`;
}

async function add(below: Layers, name: string, { packages, then }): Promise<Layers> {
  const script = `apt-get -qy --no-install-recommends install ${packages}\n${then}`;
  return [await cached(name, withArchive(below, '$out', script)), ...below];
}

function words(text: string): string {
  return text.split(/\s+/).join(' ');
}
