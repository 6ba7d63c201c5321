import type { ResolvConf } from '../../resources/shapes/builtin.ts';
import type { Family } from '../family.ts';

export function renderResolvConf({ fallbacks, search }: ResolvConf, family: Family | undefined): string {
  // glibc reads three servers, and turns to the others only while ours is down. musl asks all at once, and would
  // believe their "no such name".
  const others = family?.libc === 'musl' ? [] : fallbacks.slice(0, 2);
  return [
    '# Written by Meshwright, which puts the former file back when the resolver is removed.',
    ...['127.0.0.1', ...others].map((server) => `nameserver ${server}`),
    ...(search.length > 0 ? [`search ${search.join(' ')}`] : []),
    '',
  ].join('\n');
}
