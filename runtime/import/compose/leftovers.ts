// Whatever no other part has read is listed here, so a key that is new to Compose cannot get lost either.
import { closest, didYouMean } from '../../../resources/parse/suggest.ts';
import type { Field } from '../field.ts';
import type { NoteKind } from '../notes.ts';
import type { Project } from './project.ts';

const OUTSIDE = 'If it depends on this, keep running it outside the mesh.';

/** Keys of Compose that have no counterpart: what holds instead, and the way out. */
const KNOWN: [keys: string, cause: string, fix?: string, kind?: NoteKind][] = [
  [
    'labels label_file annotations',
    'a container has only the labels of the mesh',
    'For a proxy, give the endpoint a `route`.',
  ],
  [
    'logging',
    'logs are rotated, and `mesh logs` shows them',
    "Set a driver for the whole node, in the runtime's own settings.",
  ],
  [
    'stdin_open tty attach',
    'a container has no terminal',
    'Use `mesh exec`. A program that ends without stdin needs another command.',
  ],
  [
    'dns dns_search dns_opt domainname',
    "containers use their node's resolver",
    'Set `upstreams` in the Mesh, or add `hosts`.',
  ],
  [
    'ipv4_address ipv6_address mac_address link_local_ips ipam',
    'the mesh chooses addresses',
    'Call containers by name, also in variables and config.',
  ],
  ['enable_ipv6 enable_ipv4 attachable driver_opts priority gw_priority', 'the mesh sets up its networks itself'],
  [
    'external_links',
    'containers outside the mesh have no names in it',
    'Import them too, or use a port that they publish.',
  ],
  ['volumes_from', "another container's mounts are not inherited", 'Repeat its `data` in this container.', 'blocks'],
  ['runtime isolation', "the node's default runtime runs it", 'For a GPU, write `gpus: all`.'],
  [
    'pid ipc uts userns_mode cgroup cgroup_parent device_cgroup_rules',
    'a container has its own namespaces and cgroup',
    OUTSIDE,
  ],
  [
    'pull_policy pull no_cache',
    'an image is pulled or built only when it is missing or changed',
    'Name a new tag to update it.',
  ],
  [
    'cache_from cache_to platforms tags additional_contexts ssh network',
    "an image is built from its folder alone, for its node's platform",
  ],
  ['develop', 'nothing watches the project', 'A saved edit to the module rolls out by itself.'],
  [
    'post_start pre_stop',
    'no command runs around a start or a stop',
    'Use hooks/containers/before and after in the module.',
  ],
  ['start_interval', 'a starting container is checked at least every second', undefined, 'differs'],
  ['restart restart_policy', 'a container is started again when it ends, and not with another', undefined, 'differs'],
  [
    'mode placement endpoint_mode update_config rollback_config',
    'the assignment says where it runs, and the mesh rolls it out',
  ],
  [
    'mem_reservation memory',
    'memory is not reserved',
    'To refuse a node that is too small, set `needs.memory` in the module.',
  ],
  [
    'cpus cpu_shares cpu_quota cpu_period cpu_count cpu_percent cpuset memswap_limit mem_swappiness pids pids_limit ' +
      'oom_kill_disable oom_score_adj blkio_config storage_opt',
    'only `memory`, `cpus` and `ulimits` limit a container',
  ],
  ['propagation selinux', 'it is mounted without this option'],
];

export function noteLeftovers({ root, draft: { notes } }: Project): void {
  // Compose itself ignores it.
  root.get('version');
  for (const section of ['volumes', 'secrets', 'configs']) {
    for (const unused of root.get(section)?.children.filter(({ read }) => !read) ?? [])
      notes.add('dropped', unused.dismiss(), 'no service uses it');
  }
  const visit = (parent: Field): void => {
    for (const field of parent.children) {
      const key = field.key ?? '';
      const known = KNOWN.find(([keys]) => keys.split(' ').includes(key));
      if (field.read) visit(field);
      else if (key.startsWith('x-') || (known && asksNothing(field))) continue;
      else if (known) notes.add(known[3] ?? 'dropped', field, known[1], known[2]);
      else {
        const meant = closest(key, parent.asked);
        notes.add('dropped', field, 'this key is not known', meant && didYouMean(key, [meant]));
      }
    }
  };
  visit(root);
}

function asksNothing({ value }: Field): boolean {
  return value === null || value === 'false' || value.length === 0;
}
