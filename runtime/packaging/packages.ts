import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { execa } from 'execa';
import manifest from '../../package.json' with { type: 'json' };
import { digestOfBytes } from '../../resources/digest.ts';
import { codeOf, Failure } from '../../resources/failure.ts';
import { serviceNames } from '../../resources/paths.ts';
import { daemonName } from '../../resources/programs.ts';
import { arArchive, END_OF_ARCHIVE, type Entry, tarEntries, withFolders } from './archive.ts';
import { rpmFile } from './rpm.ts';

export interface Contents {
  /** It becomes /usr/bin/mesh. */
  program: Uint8Array;
  licence: string;
  /** As `uname -m` says it. */
  arch: string;
  /** Seconds since 1970. */
  time: number;
  /** Compress hard, which is slow. */
  small: boolean;
}

export type Package = [file: string, bytes: Uint8Array];

const { name, version, description, license } = manifest;
const DEBIAN_ARCH: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64', armv7l: 'armhf', ppc64le: 'ppc64el' };

/** A package brings no service, since `mesh join` writes that. After an upgrade, those that run start afresh. */
const RESTART = `for service in ${daemonName('control-plane')} ${serviceNames.host}; do
  if [ -d /run/systemd/system ]; then
    if systemctl is-active --quiet "$service"; then systemctl restart "$service" || true; fi
  elif [ -e "/run/openrc/started/$service" ]; then
    rc-service "$service" restart || true
  fi
done
`;

const STILL_JOINED = `if [ -e /var/lib/mesh/host/identity.json ]; then
  echo 'This machine is still a node, and its host will not start again. To undo what the mesh made here,' >&2
  echo 'install ${name} again and run "mesh host --leave" first.' >&2
fi
`;

export async function debianPackage(contents: Contents): Promise<Package> {
  const { time, small, program } = contents;
  const arch = DEBIAN_ARCH[contents.arch] ?? contents.arch;
  const control = fields(': ', {
    Package: name,
    Version: version,
    Architecture: arch,
    Maintainer: 'Meshwright',
    'Installed-Size': Math.ceil(program.length / 1024),
    Depends: `libc6 (>= 2.28), libstdc++6${arch === 'armhf' ? ', libatomic1' : ''}`,
    Section: 'admin',
    Priority: 'optional',
    Description: description,
  });
  const scripts = [
    script('./postinst', `[ "$1" = configure ] || exit 0\n${RESTART}`),
    script('./prerm', `[ "$1" = remove ] || exit 0\n${STILL_JOINED}`),
  ];
  const tar = (files: Entry[]): Promise<Buffer> =>
    gzipped(Buffer.concat([tarEntries(withFolders(files), time), END_OF_ARCHIVE]), small);
  const members = {
    'debian-binary': Buffer.from('2.0\n'),
    'control.tar.gz': await tar([{ name: './control', bytes: control }, ...scripts]),
    'data.tar.gz': await tar(filesOf(contents, './', `doc/${name}/copyright`)),
  };
  return [`${name}_${version}_${arch}.deb`, arArchive(members, time)];
}

export async function archPackage(contents: Contents): Promise<Package> {
  const arch = contents.arch === 'armv7l' ? 'armv7h' : contents.arch;
  const info = fields(' = ', { ...pkginfo(contents, '1', arch), pkgbase: name, depend: ['glibc', 'gcc-libs'] });
  const install = Buffer.from(`post_upgrade() {\n${RESTART}}\n\npre_remove() {\n${STILL_JOINED}}\n`);
  const files = withFolders(filesOf(contents, '', `licenses/${name}/LICENSE`));
  const entries = [{ name: '.PKGINFO', bytes: info }, { name: '.INSTALL', bytes: install }, ...files];
  const input = Buffer.concat([tarEntries(entries, contents.time), END_OF_ARCHIVE]);
  const { stdout } = await execa('zstd', ['-qT0', contents.small ? '-19' : '-1'], {
    input,
    encoding: 'buffer',
    maxBuffer: 2 ** 30,
    stripFinalNewline: false,
  }).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Failure('The Arch package needs `zstd`.', 'Install it.') : error;
  });
  return [`${name}-${version}-1-${arch}.pkg.tar.zst`, stdout];
}

export async function rpmPackage(contents: Contents): Promise<Package> {
  const { arch, time, small } = contents;
  const [program, licence] = filesOf(contents, '/', `licenses/${name}/LICENSE`);
  const rpm = {
    name,
    // A hyphen would end the version, and a tilde sorts a pre-release first.
    version: version.replaceAll('-', '~'),
    summary: description,
    license,
    arch: arch === 'armv7l' ? 'armv7hl' : arch,
    time,
    requires: { '/bin/sh': '', glibc: '2.28', 'libstdc++': '' },
    afterInstall: `[ "$1" -gt 1 ] || exit 0\n${RESTART}`,
    beforeRemoval: `[ "$1" = 0 ] || exit 0\n${STILL_JOINED}`,
    files: [program!, { name: `/usr/share/licenses/${name}/` }, licence!],
  };
  return [`${name}-${rpm.version}-1.${rpm.arch}.rpm`, await rpmFile(rpm, (bytes) => gzipped(bytes, small))];
}

/** In the format that apk 2 and 3 both read. Its program is the portable script, so it fits every architecture. */
export async function alpinePackage(contents: Contents): Promise<Package> {
  const { time, small } = contents;
  const files = withFolders(filesOf(contents, '', `licenses/${name}/LICENSE`));
  const data = await gzipped(Buffer.concat([tarEntries(files, time, { checksums: true }), END_OF_ARCHIVE]), small);
  const relations = { origin: name, depend: 'nodejs>=20.19', datahash: digestOfBytes(data) };
  const control = [
    { name: '.PKGINFO', bytes: fields(' = ', { ...pkginfo(contents, 'r0', 'noarch'), ...relations }) },
    script('.post-upgrade', RESTART),
    script('.pre-deinstall', STILL_JOINED),
  ];
  return [`${name}-${version}-r0.apk`, Buffer.concat([await gzipped(tarEntries(control, time), small), data])];
}

function filesOf({ program, licence }: Contents, top: string, licencePath: string): Entry[] {
  return [
    { name: `${top}usr/bin/mesh`, bytes: program, mode: 0o755 },
    { name: `${top}usr/share/${licencePath}`, bytes: Buffer.from(licence) },
  ];
}

function pkginfo({ program, time }: Contents, release: string, arch: string): Record<string, string | number> {
  const pkgver = `${version}-${release}`;
  return { pkgname: name, pkgver, pkgdesc: description, builddate: time, size: program.length, arch, license };
}

function fields(separator: string, values: Record<string, string | number | string[]>): Buffer {
  const lines = Object.entries(values).flatMap(([field, value]) =>
    [value].flat().map((one) => field + separator + one),
  );
  return Buffer.from(`${lines.join('\n')}\n`);
}

function script(path: string, body: string): Entry {
  return { name: path, bytes: Buffer.from(`#!/bin/sh\n${body}`), mode: 0o755 };
}

function gzipped(bytes: Buffer, small: boolean): Promise<Buffer> {
  return promisify(gzip)(bytes, { level: small ? 9 : 1, chunkSize: 2 ** 20 });
}
