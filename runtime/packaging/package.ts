// `npm run package`: the executable, the portable script and a package for each OS.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { digestOfBytes } from '../../resources/digest.ts';
import { Failure, isFailure } from '../../resources/failure.ts';
import { platformOf } from './binary.ts';
import { writeExecutable } from './build.ts';
import { alpinePackage, archPackage, debianPackage, type Package, rpmPackage } from './packages.ts';
import { portableScript, productFile, productFolder } from './product.ts';

interface Options {
  node: string;
  out: string;
  small?: boolean;
}

await new Command('npm run package --')
  .option('--node <path>', 'the Node that goes into the executable, for any architecture', process.execPath)
  .option('--out <dir>', 'where the files go', join(productFolder(), 'dist/packages'))
  .option('--small', 'compress hard, for a release')
  .action(makePackages)
  .parseAsync()
  .catch((error: unknown) => {
    if (!isFailure(error)) throw error;
    process.stderr.write(`${error.message}\n  ${error.fix}\n`);
    process.exitCode = error.exitCode;
  });

async function makePackages({ small = false, ...paths }: Options): Promise<void> {
  // npm runs a script in the package's folder, and says where it was called.
  const here = process.env.INIT_CWD ?? '.';
  const [node, out] = [resolve(here, paths.node), resolve(here, paths.out)];
  const { arch, libc } = platformOf(node);
  if (libc !== 'glibc') throw new Failure(`${node} is built for musl.`, 'Name a Node for glibc with --node.');
  mkdirSync(out, { recursive: true });
  const executable = `mesh-${manifest.version}-linux-${arch}`;
  await writeExecutable(join(out, executable), { node });
  const [program, script] = [readFileSync(join(out, executable)), Buffer.from(portableScript())];
  const licence = productFile('LICENSE').toString();
  const time = Number(process.env.SOURCE_DATE_EPOCH) || Math.floor(Date.now() / 1000);
  const native = { program, licence: licence + licenceOf(node), arch, time, small };
  const packages: Package[] = [
    [`mesh-${manifest.version}-portable.cjs`, script],
    ...(await Promise.all([
      debianPackage(native),
      archPackage(native),
      rpmPackage(native),
      alpinePackage({ ...native, program: script, licence }),
    ])),
  ];
  for (const [file, bytes] of packages)
    writeFileSync(join(out, file), bytes, { mode: bytes === script ? 0o755 : 0o644 });
  for (const [file, bytes] of [[executable, program] as Package, ...packages]) {
    process.stdout.write(`${digestOfBytes(bytes)}  ${relative(here, join(out, file))}\n`);
  }
}

/** Node's notices must travel with it. They are beside `bin` in its archives, and among the docs in a package. */
function licenceOf(node: string): string {
  const prefix = dirname(dirname(realpathSync(node)));
  const path = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE', 'share/licenses/nodejs/LICENSE']
    .map((below) => join(prefix, below))
    .find((each) => existsSync(each));
  if (!path) process.stderr.write(`Node's LICENSE is not in ${prefix}. Add it before you hand these packages on.\n`);
  return path ? `\n/usr/bin/mesh includes Node.js.\n\n${readFileSync(path, 'utf8')}` : '';
}
