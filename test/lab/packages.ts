// Machines reach no mirror, so what a test installs comes from a repository on the machine's own disk.
import { join } from 'node:path';
import { execa } from 'execa';
import { layersOf, withArchive } from './bases.ts';
import { cached } from './cache.ts';
import type { Machine } from './machine.ts';

export interface TinyPackage {
  name: string;
  version?: string;
  depends?: string[];
  provides?: string[];
  conflicts?: string[];
  /** Only for rpm. */
  obsoletes?: string[];
  /** Path to text. By default one program, /usr/bin/NAME, that prints its name. */
  files?: Record<string, string>;
  /** Shell lines that run once it is unpacked, such as `sleep 20`. */
  postinst?: string;
  /** Brings NAME.service. An rpm enables it, as a preset would. A .deb also starts it, unless policy-rc.d objects. */
  service?: boolean;
}

export interface RepositoryOptions {
  /** With `false`, the package manager has yet to fetch the repository's index, as on a new machine. */
  update?: boolean;
}

/** Adds packages to the machine's apt repository. */
export async function aptRepository(machine: Machine, packages: TinyPackage[], options: RepositoryOptions = {}) {
  for (const tiny of packages) {
    const { name, version = '1.0', depends, provides, conflicts, postinst = '', service } = tiny;
    const relations = Object.entries({ Depends: depends, Provides: provides, Conflicts: conflicts });
    const control = [
      `Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: lab\nDescription: made for a test`,
      ...relations.flatMap(([field, names]) => (names?.length ? [`${field}: ${names.join(', ')}`] : [])),
    ];
    const start = `deb-systemd-helper enable ${name}.service
      if [ -d /run/systemd/system ]; then systemctl daemon-reload; deb-systemd-invoke start ${name}.service; fi`;
    const tree = await lay(machine, tiny, {
      'DEBIAN/control': `${control.join('\n')}\n`,
      'DEBIAN/postinst': `#!/bin/sh\nset -e\n${postinst}\n${service ? start : ''}\n`,
    });
    await machine.run(`mkdir -p /srv/apt && dpkg-deb -Znone --build ${tree} /srv/apt && rm -r ${tree}`);
  }
  await indexApt(machine, options);
}

/** Adds Debian's own packages to the machine's apt repository, with all that it lacks to install them. */
export async function offerDebian(machine: Machine, names: string[], options: RepositoryOptions = {}) {
  await machine.run('mkdir -p /srv/apt');
  await execa('cp', ['-r', `${await debianPackages(machine.disk, names)}/.`, join(machine.root, 'srv/apt')]);
  await indexApt(machine, options);
}

export async function debianPackages(disk: Machine['disk'], names: string[]): Promise<string> {
  // Debian's docker.io only recommends its command.
  const wanted = names.includes('docker.io') ? [...new Set([...names, 'docker-cli'])] : names;
  const download = `apt-get -qy --download-only --reinstall --no-install-recommends install ${wanted.join(' ')}`;
  const recipe = `${withArchive(await layersOf(disk), '$work/upper', download)}
    for deb in "$root"/var/cache/apt/archives/*.deb; do cp "$deb" "$out/$(basename "$deb" | tr % _)"; done`;
  return cached('debs', recipe);
}

/** Adds packages to the machine's pacman repository, which is then its only one. */
export async function pacmanRepository(machine: Machine, packages: TinyPackage[], options: RepositoryOptions = {}) {
  await machine.run('mkdir -p /srv/pacman /var/lib/pacman /var/cache/pacman/pkg');
  for (const tiny of packages) {
    const { name, version = '1.0', depends = [], provides = [], conflicts = [], postinst } = tiny;
    const relations = Object.entries({ depend: depends, provides, conflict: conflicts });
    const info = [
      `pkgname = ${name}\npkgbase = ${name}\npkgver = ${version}-1\npkgdesc = made for a test\narch = any\nsize = 1`,
      ...relations.flatMap(([field, names]) => names.map((other) => `${field} = ${other}`)),
    ];
    const tree = await lay(machine, tiny, {
      '.PKGINFO': `${info.join('\n')}\n`,
      ...(postinst && { '.INSTALL': `post_install() {\n${postinst}\n}\n` }),
    });
    const file = `/srv/pacman/${name}-${version}-1-any.pkg.tar.gz`;
    await machine.run(`cd ${tree} && tar -czf ${file} $(ls -A) && repo-add -q /srv/pacman/lab.db.tar.gz ${file}`);
    await machine.run(['rm', '-r', tree]);
  }
  const config = '[options]\nArchitecture = auto\nSigLevel = Never\n\n[lab]\nServer = file:///srv/pacman\n';
  await machine.write('/etc/pacman.conf', config);
  if (options.update ?? true) await machine.run('pacman -Syy');
}

/** Adds packages to the machine's dnf repository, which is then its only one. With dnf5 at hand, that is `dnf`. */
export async function dnfRepository(machine: Machine, packages: TinyPackage[], options: RepositoryOptions = {}) {
  // Debian's rpm keeps its database in the home folder, and no package says which release this is.
  await machine.write('/etc/rpm/macros.lab', '%_dbpath /var/lib/rpm\n');
  await machine.write('/etc/dnf/vars/releasever', '9\n');
  await machine.write('/etc/yum.repos.d/lab.repo', '[lab]\nname=lab\nbaseurl=file:///srv/dnf\ngpgcheck=0\n');
  await machine.run('mkdir -p /srv/dnf; test ! -e /usr/bin/dnf5 || ln -sf dnf5 /usr/bin/dnf');
  // Debian's dnf5 would keep a second repository, of all that it has installed.
  await machine.run('rm -f /etc/dnf/libdnf5-plugins/local.conf');
  const specs = [];
  for (const tiny of packages) {
    const { name, version = '1.0', depends = [], provides = [], conflicts = [], obsoletes = [], service } = tiny;
    const relations = Object.entries({
      Requires: depends,
      Provides: provides,
      Conflicts: conflicts,
      Obsoletes: obsoletes,
    });
    // Through Lua, since no rpm package provides /bin/sh here.
    const script = [tiny.postinst, service && `systemctl enable ${name}.service`].filter(Boolean).join('\n');
    const tree = await lay(machine, tiny, {});
    const spec = [
      `Name: ${name}\nVersion: ${version}\nRelease: 1\nSummary: made for a test\nLicense: none\nBuildArch: noarch`,
      'AutoReqProv: no',
      ...relations.flatMap(([field, names]) => names.map((other) => `${field}: ${other}`)),
      `%description\n%install\ncp -a ${tree}/. %{buildroot}\nfind ${tree} -type f -printf '/%%P\\n' >${tree}.list`,
      ...(script ? [`%post -p <lua>\nos.execute([[PATH=/usr/bin; ${script}]])`] : []),
      `%files -f ${tree}.list\n`,
    ];
    await machine.write(`${tree}.spec`, spec.join('\n'));
    specs.push(`${tree}.spec`);
  }
  await machine.run(`set -e
    rpmbuild -bb --quiet --nodeps -D '_rpmdir /srv/dnf' -D '__os_install_post %{nil}' ${specs.join(' ')}
    rm -r /tmp/package-*; createrepo_c --quiet /srv/dnf`);
  if (options.update ?? true) await machine.run('dnf --refresh makecache');
}

async function indexApt(machine: Machine, { update = true }: RepositoryOptions) {
  await machine.write('/etc/apt/sources.list.d/lab.list', 'deb [trusted=yes] file:/srv/apt ./\n');
  await machine.run(`set -e; cd /srv/apt
    for deb in *.deb; do
      dpkg-deb --field "$deb"
      printf 'Filename: ./%s\\nSize: %s\\nSHA256: %.64s\\n\\n' "$deb" "$(stat -c %s "$deb")" "$(sha256sum "$deb")"
    done >Packages
    printf 'Date: %s\\nSHA256:\\n %.64s %s Packages\\n' \\
      "$(date -Ru)" "$(sha256sum Packages)" "$(stat -c %s Packages)" >Release`);
  if (update) await machine.run('apt-get -q --error-on=any update');
}

async function lay(machine: Machine, { name, files, service }: TinyPackage, metadata: Record<string, string>) {
  const unit = '[Service]\nExecStart=/usr/bin/sleep infinity\n\n[Install]\nWantedBy=multi-user.target\n';
  const content = {
    ...(files ?? { [`usr/bin/${name}`]: `#!/bin/sh\necho ${name}\n` }),
    ...(service && { [`usr/lib/systemd/system/${name}.service`]: unit }),
    ...metadata,
  };
  const tree = `/tmp/package-${name}`;
  for (const [path, text] of Object.entries(content)) await machine.write(join(tree, path), text);
  return tree;
}
