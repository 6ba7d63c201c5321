import { Document, isScalar, isSeq, Scalar, visit } from 'yaml';
import type { FolderFile } from '../../../resources/parse/module/content.ts';
import { loadStoreTools } from '../../plane/main.ts';
import { type Draft, freeName } from './draft.ts';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** By path below the destination, in an order in which a running mesh can take them in. */
export type Files = Map<string, FolderFile>;

const CONTAINER_ORDER = ['image', 'build', 'entrypoint', 'command', 'user', 'workingDir', 'env', 'data', 'volumes'];
const SOURCES = ['from', 'secret', 'required', 'generate', 'internal', 'external'];

/** `suspension` says why the assignment is not to run yet. */
export async function render(draft: Draft, suspension?: string): Promise<Files> {
  const { name, destination } = draft;
  const { encryptSecret, secretFile } = await loadStoreTools();
  const files: Files = new Map();
  const add = (stem: string, text: string): void => {
    const free = freeName(stem, (it) => existsSync(join(destination.folder, `${it}.yaml`)));
    files.set(`${free}.yaml`, { bytes: Buffer.from(text), executable: false });
  };
  if (!destination.has('Node', destination.node)) add(`nodes/${destination.node}`, yamlOf('Node', destination.node));
  for (const [secret, value] of draft.secrets)
    add(`secrets/${secret}`, secretFile(secret, await encryptSecret(destination.key!, Buffer.from(value))));
  for (const [path, file] of draft.files) files.set(draft.pathOf(path), file);
  add(draft.pathOf('module'), moduleText(draft));
  add(`assignments/${name}`, assignmentText(draft, suspension));
  return files;
}

export function assignmentText(draft: Draft, suspension?: string): string {
  const { name, team, joins, destination, values, hostPaths, bindings, exposed } = draft;
  const spec = { module: name, node: destination.node, team, joins, env: values, data: hostPaths, endpoints: bindings };
  return yamlOf('Assignment', name, { ...spec, suspend: suspension ? true : undefined }, exposed, suspension);
}

function moduleText({ name, services, env, endpoints, access, networks, exposed }: Draft): string {
  const rank = (key: string): number => (CONTAINER_ORDER.indexOf(key) + 100) % (key === 'dependsOn' ? 200 : 100);
  const ordered = (spec: object): object =>
    Object.fromEntries(Object.entries(spec).sort(([a], [b]) => rank(a) - rank(b)));
  const containers = Object.fromEntries(services.map(({ name, spec }) => [name, ordered(spec)]));
  return yamlOf('Module', name, { env, containers, networks, endpoints, config: access }, exposed);
}

function yamlOf(kind: string, name: string, fields: object = {}, exposed = new Set<string>(), suspension = ''): string {
  const said = Object.entries(fields).filter(([, it]) => it && (typeof it !== 'object' || Object.keys(it).length > 0));
  const spec = said.length > 0 ? Object.fromEntries(said) : undefined;
  // The older version quotes whatever any reader might not take for text, such as no and 22:22.
  const options = { version: '1.1', aliasDuplicateObjects: false } as const;
  const document = new Document({ apiVersion: 'mesh/v1', kind, metadata: { name }, spec }, options);
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && /^[^ -~]|\ufeff/.test(scalar.value)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
    Map(_key, map) {
      map.flow = map.items.length === 1 && SOURCES.includes(String(map.items[0]!.key));
    },
    Pair(_key, { key, value }) {
      if (!isScalar(key)) return;
      if (key.value === 'suspend' && suspension) key.commentBefore = suspension.replace(/^/gm, ' ');
      if (isSeq(value) && ['command', 'entrypoint', 'networks', 'joins'].includes(String(key.value)))
        value.flow = JSON.stringify(value).length < 80 && !JSON.stringify(value).includes('\\n');
    },
  });
  for (const variable of exposed) {
    const value = document.getIn(['spec', 'env', variable], true);
    if (isScalar(value)) value.comment = ' in plain text: see `mesh secret set`';
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
