import { BlockList, isIPv4 } from 'node:net';

export function isWithin(address: string, ranges: string[]): boolean {
  const list = new BlockList();
  for (const [base = '', length] of ranges.map((range) => range.split('/')))
    if (isIPv4(base)) list.addSubnet(base, Number(length ?? 32));
  return list.check(address);
}
