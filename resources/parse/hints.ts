// Keys that people bring from Compose and Kubernetes, and what to write for each.
const PORTS = "Declare each port under the module's `endpoints`. The assignment's `reach` publishes it.";

const HINTS = new Map([
  ['version', "Remove it: a module's version is the digest of its content."],
  ['environment', 'Did you mean "env"?'],
  ['healthcheck', 'Did you mean "health"?'],
  ['services', 'Did you mean "containers"?'],
  ['args', 'Did you mean "command"?'],
  ['extra_hosts', 'Did you mean "hosts"?'],
  ['mem_limit', 'Did you mean "memory"?'],
  ['ports', PORTS],
  ['expose', PORTS],
  ['restart', 'Remove it: every container is restarted.'],
  ['networks', "Remove it: containers share the network of their assignment's `team`."],
  ['network_mode', "For the machine's network, write `hostNetwork: true`."],
  ['container_name', 'Remove it: containers of one module reach each other by their keys.'],
  ['replicas', 'An assignment runs once on each node: choose several with `nodes`.'],
  ['namespace', "Remove it: names are mesh-wide, and an assignment's `team` separates networks."],
  ['annotations', 'Use `labels`, or a # comment.'],
  ['status', 'Remove it: the mesh reports status, and the store holds only what is wanted.'],
  ['features', "Remove it: features are found in the module's folder."],
  ['stringData', 'Give the value to `mesh secret set NAME`, which writes it encrypted.'],
]);

export function hintFor(key: string): string | undefined {
  return HINTS.get(key);
}
