import { chmodSync, existsSync, lchownSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { loadStoreTools } from '../../plane/main.ts';
import { replaceFile } from '../../platform/synced-file.ts';
import { MODULE, type Plan } from './plan.ts';

/** Adds what the store lacks of this machine's Node and the control plane's Assignment, and gives the files' names. */
export async function completeStore(store: string, plan: Plan, env: Record<string, string>): Promise<string[]> {
  const files = Object.entries({
    ...(!plan.hasNode && { [`node-${plan.node}.yaml`]: nodeFile(plan) }),
    ...(!plan.assignment && { [`${MODULE}.yaml`]: assignmentFile(plan, env) }),
  });
  const { schemaLine } = await loadStoreTools();
  for (const [name, text] of files) {
    const path = join(store, name);
    if (existsSync(path)) throw new Failure(`${path} is in the way.`, 'Rename it, and run this command again.');
    await replaceFile(path, Buffer.from(schemaLine(0) + text));
    chmodSync(path, 0o644);
  }
  return files.map(([name]) => name);
}

/** Under sudo in a folder of one's own, what was written can be edited without it. */
export function giveToOwner(store: string, files: string[]): void {
  const { uid, gid } = statSync(store);
  for (const name of files) lchownSync(join(store, name), uid, gid);
}

function nodeFile({ node, endpoint, hasHub }: Plan): string {
  return `apiVersion: mesh/v1
kind: Node
metadata:
  name: ${node === 'null' ? '"null"' : node}
${hasHub ? '' : '  labels: {hub: "true"}\n'}spec:
  endpoint: ${JSON.stringify(endpoint)}
`;
}

function assignmentFile({ node }: Plan, env: Record<string, string>): string {
  const lines = Object.entries(env).map(([name, value]) => `    ${name}: ${JSON.stringify(value)}\n`);
  return `# The control plane itself, as a service. An edit here restarts it.
# If it then stays down, undo the edit and run \`mesh up\` by hand until the service is back.
apiVersion: mesh/v1
kind: Assignment
metadata: {name: ${MODULE}}
spec:
  module: ${MODULE}
  node: ${JSON.stringify(node)}
  env:
${lines.join('')}`;
}
