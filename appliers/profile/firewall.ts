import type { Firewall } from '../../resources/firewalls.ts';
import { textOrNone } from './proc.ts';
import { activeUnits } from './units.ts';

/** The firewall program that is switched on, of those whose rules we can spell out. */
export function activeFirewall(root = ''): Firewall | undefined {
  if (activeUnits(root).includes('firewalld.service')) return 'firewalld';
  const isOn = /^ENABLED=["']?yes/m.test(textOrNone(`${root}/etc/ufw/ufw.conf`));
  // A package that was removed leaves its settings.
  return isOn && textOrNone(`${root}/usr/sbin/ufw`) !== '' ? 'ufw' : undefined;
}
