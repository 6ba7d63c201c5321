import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import { namesIn, textOrNone } from '../profile/proc.ts';
import { run } from '../program.ts';

const LINKS = '/sys/class/net';
/** The kernel's word for an address that somebody chose. */
const CHOSEN = '3';

/**
 * Left alone, as old netavarks leave it, a bridge takes the lowest hardware address of its ports. Whenever a container
 * comes or goes, the others may then lose their gateway until their ARP entry expires.
 */
export async function pinBridges(): Promise<void> {
  for (const link of namesIn(LINKS).filter((name) => name.startsWith(BRIDGE_PREFIX))) {
    const read = (file: string): string => textOrNone(`${LINKS}/${link}/${file}`).trim();
    if (read('addr_assign_type') !== CHOSEN) await run(['ip', 'link', 'set', 'dev', link, 'address', read('address')]);
  }
}
