/** Deletes a network interface, if it is there. */
export function deleteLink(name: string): string[] {
  return ['sh', '-c', '[ ! -e /sys/class/net/$0 ] || PATH=$PATH:/usr/sbin:/sbin ip link del $0', name];
}
