import { randomBytes } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { isScalar, parseAllDocuments } from 'yaml';
import { Failure } from '../../../resources/failure.ts';
import { kinds } from '../../../resources/kinds/index.ts';
import { DNS_LABEL } from '../../../resources/schema/words.ts';
import { decode } from '../../../resources/parse/decode.ts';
import { formatProblem } from '../../../resources/parse/problem.ts';
import { secretText } from '../../../resources/secret-text.ts';
import type { Where } from '../../protocol/location.ts';
import { readIdentity } from '../keys/identity.ts';
import { findMesh } from './find-mesh.ts';
import { loadStore } from './load.ts';
import { locate } from './locate.ts';
import { encryptSecret } from './secrets.ts';

/** Writes a Secret into the store, where it already is or else under secrets/. Gives the file's path. */
export async function setSecret(
  where: Where,
  name: string,
  read: (replaces: boolean) => Promise<Uint8Array>,
): Promise<string> {
  if (!DNS_LABEL.test(name))
    throw new Failure(`"${name}" cannot name a Secret.`, 'Use lower-case letters, digits and hyphens.');
  const { store, recipient } = keyOf(where);
  const { resources, problems } = loadStore(store);
  const broken = problems.find((problem) => problem.kind === 'Secret' && problem.name === name);
  const existing = resources.find((resource) => resource.kind === 'Secret' && resource.name === name);
  const path = join(store, existing?.file ?? `${kinds.Secret.folder}/${name}.yaml`);
  if (broken)
    throw new Failure(
      formatProblem({ ...broken, fix: undefined }),
      'Repair or delete that Secret, then set it again.',
      1,
    );
  if (!existing && existsSync(path) && statSync(path).size > 0) {
    throw new Failure(
      `${path} exists, and does not hold the Secret "${name}".`,
      'Rename that file, then set it again.',
      1,
    );
  }
  const value = await read(existing !== undefined);
  if (secretText(value) === '')
    throw new Failure(
      'The value is empty, so nothing was written.',
      `Pipe it in: printf %s "$VALUE" | mesh secret set ${name}`,
    );
  const armored = await encryptSecret(recipient, value);
  replace(path, existing ? withValue(path, name, armored) : secretFile(name, armored));
  return path;
}

/** A clone of the store has the public key and no state, and that is enough. */
function keyOf(where: Where): { store: string; recipient: string } {
  const here = where.store || '.';
  const key = findMesh(here)?.key;
  if (key) return { store: here, recipient: key };
  const { store, state } = locate(where);
  const recipient = findMesh(store)?.key ?? readIdentity(state)?.recipient;
  if (recipient) return { store, recipient };
  throw new Failure(
    `The store ${store} has no key to encrypt to.`,
    `Run \`mesh ${findMesh(store) ? 'up' : 'init'}\` there to make one, or name the right store with --store.`,
  );
}

export function secretFile(name: string, armored: string): string {
  return `# Encrypted to the mesh's key, and safe in git. Change it with \`mesh secret set ${name}\`.
apiVersion: mesh/v1
kind: Secret
metadata:
  name: "${name}"
spec:
  age: |
${armored.replace(/^(?=.)/gm, '    ')}`;
}

/** Replaces the one value, and leaves the rest of the file as it was written. */
function withValue(path: string, name: string, armored: string): string {
  const text = String(decode(path, readFileSync(path)));
  for (const document of parseAllDocuments(text, { schema: 'failsafe' })) {
    const ours = document.get('kind') === 'Secret' && document.getIn(['metadata', 'name']) === name;
    const node = ours ? document.getIn(['spec', 'age'], true) : undefined;
    if (!isScalar(node) || !node.range) continue;
    const [start, end] = node.range;
    const [, ending = '\n', indent] = /(\r?\n)( +)\S/.exec(text.slice(start, end)) ?? [];
    const block = `|\n${armored.replace(/^(?=.)/gm, indent ?? '')}`.replaceAll('\n', ending);
    const quoted = JSON.stringify(armored) + (node.type === 'BLOCK_FOLDED' ? ending : '');
    return text.slice(0, start) + (node.type === 'BLOCK_LITERAL' && indent ? block : quoted) + text.slice(end);
  }
  throw new Failure(
    `The Secret "${name}" in ${path} is written with aliases.`,
    'Delete it there, then set it again.',
    1,
  );
}

/** Whole or not at all, and with the mode that the operator's files have. */
function replace(path: string, text: string): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const temporary = join(dirname(target), `.${randomBytes(6).toString('hex')}.tmp`);
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(temporary, text, { flush: true, mode: statSync(target, { throwIfNoEntry: false })?.mode });
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
}
