// What a kind's `spec` function is given. It is passed in, not imported, so that knowing the kinds loads no zod.
import * as zod from 'zod';

export { argv } from './argv.ts';
export { image } from './container.ts';
export { envValue } from './env.ts';
export { fields, flag, list, map, matching, refuse, scalar, set, text, whole } from './fields.ts';
export { moduleSpec } from './module.ts';
export { addressWithPrefix, duration, mode, network, size } from './quantities.ts';
export { firewallRule, machineReach, reach } from './reach.ts';
export { nodeSelector, selector } from './selector.ts';
export {
  absolutePath,
  domain,
  hostOrIp,
  httpsUrl,
  ip,
  ipv4,
  name,
  owner,
  partName,
  port,
  protocol,
  seatScope,
  variable,
} from './words.ts';

/** The parts of zod that schemas use. All of it would add its translations to the bundle. */
export const z = {
  array: zod.array,
  enum: zod.enum,
  literal: zod.literal,
  record: zod.record,
  string: zod.string,
  union: zod.union,
  unknown: zod.unknown,
};
