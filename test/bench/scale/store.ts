// The store of a made-up mesh: ten assignments of one small web module on each node, each in a file of its own.
import { stringify } from 'yaml';
import { systemFile } from '../../../runtime/plane/store/starter.ts';

export const PER_NODE = 10;

/** `starter` adds what `mesh init` assigns to every node, and gives each instance a route through the hub. */
export function storeOf(nodes, starter) {
  const web = { container: 'app', port: 80, route: starter ? 'web' : undefined };
  const module = { env: { VERSION: '0' }, containers: { app: { image: 'busybox' } }, endpoints: { web } };
  const files = { 'modules/web/module.yaml': resource('Module', 'web', module) };
  if (starter) files['system.yaml'] = systemFile(() => false);
  for (let node = 0; node < nodes; node++) {
    Object.assign(files, nodeFile(node));
    for (let slot = 0; slot < PER_NODE; slot++) Object.assign(files, assignmentFile(node, slot, 0, starter));
  }
  return files;
}

export function nodeName(node) {
  return `n${node}`;
}

export function assignmentName(node, slot) {
  return `web-${node}-${slot}`;
}

export function nodeFile(node) {
  const [spec, labels] = node === 0 ? [{ endpoint: '203.0.113.10' }, { hub: 'true' }] : [{}];
  return { [`nodes/${nodeName(node)}.yaml`]: resource('Node', nodeName(node), spec, labels) };
}

export function assignmentFile(node, slot, version, routed) {
  const name = assignmentName(node, slot);
  const endpoints = routed ? { web: { label: name } } : undefined;
  const spec = { module: 'web', node: nodeName(node), env: { VERSION: String(version) }, endpoints };
  return { [`assignments/${name}.yaml`]: resource('Assignment', name, spec) };
}

function resource(kind, name, spec, labels = undefined) {
  return stringify({ apiVersion: 'mesh/v1', kind, metadata: { name, labels }, spec });
}
