// Whatever no other part has read is listed here, so a key that is new to Compose cannot get lost either.
import { closest, didYouMean } from '../../../../resources/parse/suggest.ts';
import type { Field } from '../field.ts';
import type { NoteKind } from '../notes.ts';
import type { Project } from './project.ts';

const OUTSIDE = 'If it depends on this, keep running it outside the mesh.';

/** Keys of Compose that have no counterpart: what holds instead, and the way out. */
const KNOWN: [keys: string, cause: string, fix?: string, kind?: NoteKind][] = [
  ['annotations', 'a container has labels, and no annotations'],
  ['attach', '`mesh logs` shows every container', undefined, 'differs'],
  [
    'ipv4_address ipv6_address link_local_ips ipam',
    'the mesh chooses addresses, except those of IPv4 on a bridge that no other project shares',
    'Call containers by name, also in variables and config.',
  ],
  ['enable_ipv6 enable_ipv4 driver_opts priority gw_priority', 'the mesh sets up its networks itself'],
  ['labels', 'only containers have labels'],
  [
    'external_links',
    'containers outside the mesh have no names in it',
    'Import them too, or use a port that they publish.',
  ],
  ['isolation cgroup_parent', 'the runtime chooses it', OUTSIDE],
  ['pull no_cache', 'an image is built only when its folder has changed'],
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
  ['restart', 'it is not restarted along with what it depends on', undefined, 'differs'],
  [
    'mode placement endpoint_mode update_config rollback_config cpus',
    'only Swarm acts on it. Here the assignment says where it runs, and the mesh rolls it out',
    undefined,
    'differs',
  ],
  ['cpu_count cpu_percent cpu_rt_runtime cpu_rt_period blkio_config storage_opt', 'a container has no such limit'],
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
