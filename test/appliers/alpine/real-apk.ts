import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execaSync } from 'execa';
import { run } from '../../../appliers/program.ts';
import { digestOfBytes } from '../../../resources/digest.ts';
import { scratch, writeFiles } from '../../support/folder.ts';

/** The `apk` on PATH, confined to a scratch root with a repository of empty packages. */
export function realApk(packages) {
  const root = scratch({ 'etc/apk/world': '', 'etc/apk/arch': 'x86_64\n', 'lib/apk/db/installed': '' });
  const folder = join(root, 'repository/x86_64');
  for (const path of [folder, join(root, 'var/cache/apk')]) mkdirSync(path, { recursive: true });
  writeFiles(root, { 'etc/apk/repositories': `${join(root, 'repository')}\n` });
  const data = gzipSync(Buffer.alloc(1024));
  for (const { name, version = '1.0-r0', ...relations } of packages) {
    const fields = {
      pkgname: name,
      pkgver: version,
      arch: 'x86_64',
      size: 1,
      datahash: digestOfBytes(data),
      ...relations,
    };
    writeFiles(root, {
      '.PKGINFO': Object.entries(fields)
        .map(([field, value]) => `${field} = ${value}\n`)
        .join(''),
    });
    // A package is a tar archive in two gzip streams, so the first has no end marker: a header and one block.
    const control = execaSync('tar', ['--format=ustar', '-cC', root, '.PKGINFO'], { encoding: 'buffer' }).stdout;
    execaSync('tee', [join(folder, `${name}-${version}.apk`)], {
      input: Buffer.concat([gzipSync(control.subarray(0, 1024)), data]),
    });
  }
  const index = ['index', '--allow-untrusted', `--root=${root}`, '--output=APKINDEX.tar.gz', ...readdirSync(folder)];
  execaSync('apk', index, { cwd: folder });
  return async ([program, ...args], { locked = false } = {}) => {
    const lock = locked ? ['flock', join(root, 'lib/apk/db/lock')] : [];
    const ran = await run([...lock, program, `--root=${root}`, '--allow-untrusted', ...args]);
    return { ...ran, stdout: ran.stdout.replaceAll(root, ''), stderr: ran.stderr.replaceAll(root, '') };
  };
}
