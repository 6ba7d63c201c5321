// Names and paths. They end up in commands, units and other programs' configuration, so each has a closed alphabet.
import { isIP, isIPv4 } from 'node:net';
import * as z from 'zod';
import { matching, scalar, whole } from './fields.ts';

export const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

export const name = matching(
  'a DNS label',
  'Use up to 63 lower-case letters, digits and hyphens, with no hyphen at either end.',
  DNS_LABEL,
);

/** What a module calls a part of itself, where Compose allows more than a DNS label. */
export const PART_NAME = /^[a-zA-Z0-9][a-zA-Z0-9_.-]{0,62}$/;

export const partName = matching(
  'a usable name',
  'Use up to 63 letters, digits and the characters _ . -, starting with a letter or digit.',
  PART_NAME,
);

export const variable = matching(
  'a variable name',
  'Use letters, digits and the characters _ . -, starting with a letter or _.',
  /^[a-zA-Z_][a-zA-Z0-9_.-]{0,254}$/,
);

export const labelKey = matching(
  'a label key',
  'Use letters, digits and the characters _ . - /, starting and ending with a letter or digit.',
  /^[a-zA-Z0-9]([a-zA-Z0-9_./-]{0,251}[a-zA-Z0-9])?$/,
);

export const labelValue = matching(
  'a label value',
  'Use up to 63 letters, digits and the characters _ . -, starting and ending with a letter or digit.',
  /^([a-zA-Z0-9]([a-zA-Z0-9_.-]{0,61}[a-zA-Z0-9])?)?$/,
);

export const domain = scalar(
  'a domain name',
  'Write a name such as example.org: no scheme, port or wildcard.',
  domainOf,
);

export const ip = scalar('an IP address', 'Write an address such as 192.0.2.7.', ipOf);

export const ipv4 = scalar('an IPv4 address', 'Write an address such as 10.99.0.1.', (typed) =>
  isIPv4(typed) ? typed : undefined,
);

export const hostOrIp = scalar(
  'an address or a host name',
  'Write an address such as 203.0.113.10 or a name such as hub.example.org, with no port.',
  (typed) => ipOf(typed) ?? domainOf(typed),
);

export const port = whole('a port', 1, 65535);

export const protocol = z.enum(['tcp', 'udp']).default('tcp').describe('The transport protocol.');

export const seatScope = z
  .enum(['mesh', 'node'])
  .default('mesh')
  .describe('Whether it has one holder in the whole mesh, or one on each node.');

export const absolutePath = scalar(
  'an absolute path',
  'Start it with /, and leave out "..", control characters and colons.',
  (typed) => (typed.startsWith('/') && !typed.includes(':') ? cleanPath(typed) : undefined),
);

export const owner = matching(
  'a user, or user:group',
  'Write names or numbers, such as "git", "root:git" or "1000:1000".',
  /^[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,31}(:[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,31})?$/,
);

export const httpsUrl = scalar('an https URL', 'Write it as https://host:port, with no user name in it.', (typed) =>
  /^https:\/\/[^\s{}@"\\]+$/.test(typed) && URL.canParse(typed) ? typed : undefined,
);

export function cleanPath(path: string): string | undefined {
  const parts = path.split('/').filter((part) => part !== '' && part !== '.');
  const hostile = /\p{Cc}/u.test(path) || parts.includes('..') || path.length > 1024;
  return hostile ? undefined : `/${parts.join('/')}`;
}

function ipOf(typed: string): string | undefined {
  return isIP(typed) && !typed.includes('%') ? typed.toLowerCase() : undefined;
}

function domainOf(typed: string): string | undefined {
  const lower = typed.toLowerCase().replace(/\.$/, '');
  const valid = lower.length <= 253 && lower.split('.').every((label) => DNS_LABEL.test(label));
  return valid && !/(^|\.)\d+$/.test(lower) ? lower : undefined;
}
