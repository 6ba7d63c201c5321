import { chmod, copyFile, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { Failure } from '../../resources/failure.ts';
import { platformOf } from './binary.ts';
import { carried } from './carried.ts';
import { launcherOf, portableScript, productPayload } from './product.ts';

/** Node's own marker, which tells it at start that it holds an application. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

export interface BuildOptions {
  /** The Node that goes into it. Default: the one that runs this. */
  node?: string;
  portable?: boolean;
}

/** Writes this program as one file, whole or not at all. */
export async function writeExecutable(path: string, { node, portable }: BuildOptions = {}): Promise<void> {
  const work = await mkdtemp(join(dirname(resolve(path)), '.mesh-'));
  const file = join(work, 'mesh');
  const self = carried();
  try {
    if (portable) await writeFile(file, portableScript());
    else if (self?.native && !node) await copyFile(self.file, file);
    else if (self) {
      const fix = 'Use the npm package for that, or pass --portable.';
      throw new Failure('This form of Meshwright cannot make an executable out of a Node.', fix);
    } else await inject(file, node ?? process.execPath);
    await chmod(file, 0o755);
    await rename(file, path);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function inject(file: string, node: string): Promise<void> {
  platformOf(node);
  const binary = await readFile(node);
  const official = `Node ${process.version} as nodejs.org builds it`;
  if (!binary.includes(`${FUSE}:0`)) {
    const cause = `${node} cannot hold an application: it keeps Node in a shared library, or is no plain Node.`;
    throw new Failure(cause, `Use ${official}.`);
  }
  // What is injected is in a format of that very version.
  if (!binary.includes(`${process.version}\0`)) {
    throw new Failure(
      `${node} is not the version of Node that runs this.`,
      `Use ${official}, or run this with that one.`,
    );
  }
  const [work, payload] = [dirname(file), productPayload()];
  const config = {
    main: 'launcher',
    output: 'blob',
    disableExperimentalSEAWarning: true,
    assets: { payload: 'payload' },
  };
  await writeFile(join(work, 'launcher'), launcherOf(payload));
  await writeFile(join(work, 'payload'), payload.bytes);
  await writeFile(join(work, 'config.json'), JSON.stringify(config));
  await execa(process.execPath, ['--experimental-sea-config', 'config.json'], { cwd: work, stdin: 'ignore' });
  await writeFile(file, binary);
  // Its ELF library complains of the names of Node's note sections, which is harmless.
  const { warn } = console;
  console.warn = (line: string): void => void (/string offset for section name/.test(line) || warn(line));
  try {
    const postject = await import('postject');
    await postject.inject(file, 'NODE_SEA_BLOB', await readFile(join(work, 'blob')), { sentinelFuse: FUSE });
  } finally {
    console.warn = warn;
  }
}
