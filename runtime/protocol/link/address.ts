import { readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';

/** Without a host, every address. */
export interface Address {
  host?: string;
  port: number;
}

/** `HOST:PORT`, `[IPV6]:PORT`, `:PORT` or `PORT`. */
export function parseAddress(text: string, option: string): Address {
  const [, bracketed, named, port] = /^(?:(?:\[([\da-fA-F:.]+)\]|([\w.-]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port !== undefined && Number(port) <= 65535)
    return { host: bracketed ?? (named || undefined), port: Number(port) };
  throw new Failure(
    `${option} ${text} is not an address.`,
    'Write it as HOST:PORT, such as 0.0.0.0:7443 or [::1]:7443.',
  );
}

export function formatAddress({ host = '', port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Nobody can dial "every address", so that becomes the address that this machine's default route leaves from. */
export function dialable({ host, port }: Address): string {
  const specific = host !== undefined && host !== '0.0.0.0' && host !== '::';
  return `https://${formatAddress({ host: specific ? host : ownAddress(host !== '0.0.0.0'), port })}`;
}

export function cannotListen(error: unknown, address: Address, option: string): Failure {
  const causes: Record<string, [cause: string, fix: string]> = {
    EADDRINUSE: ['the port is in use', `Stop what has it (\`ss -ltnp sport = :${address.port}\`), or choose another`],
    EACCES: ['a port below 1024 needs root', 'Choose a higher one'],
    EADDRNOTAVAIL: ['this machine has no such address', 'Choose one of its own, or 0.0.0.0,'],
  };
  const [cause, fix] = causes[codeOf(error) ?? ''] ?? [messageOf(error), 'Choose another address'];
  return new Failure(`Cannot listen on ${formatAddress(address)}: ${cause}.`, `${fix} with ${option}.`);
}

/** The link never depends on the overlay, and no other machine reaches a runtime's bridge. */
const localOnly = /^(mesh|docker|br-|podman|cni|veth|virbr)/;

function ownAddress(ipv6: boolean): string {
  const preferred = defaultInterface();
  const candidates = Object.entries(networkInterfaces())
    .filter(([name]) => name === preferred || !localOnly.test(name))
    .sort(([a], [b]) => Number(b === preferred) - Number(a === preferred))
    .flatMap(([, addresses = []]) => addresses)
    .filter(({ internal, address }) => !internal && !/^(fe80:|169\.254\.)/.test(address));
  return (
    (candidates.find(({ family }) => family === 'IPv4') ?? (ipv6 ? candidates[0] : undefined))?.address ?? '127.0.0.1'
  );
}

function defaultInterface(): string | undefined {
  try {
    return /^(\S+)\t00000000\t/m.exec(readFileSync('/proc/net/route', 'utf8'))?.[1];
  } catch {
    return undefined;
  }
}
