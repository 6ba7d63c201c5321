import { basename, dirname, resolve } from 'node:path';
import type { Profile } from '../../resources/profile.ts';
import { namesIn, textOrNone } from './proc.ts';
import { settingOf, wantedUnits } from './units.ts';

const SERVERS = ['sshd', 'dropbear'];
const CONFIG_FOLDER = '/etc/ssh';
/** How deep `Include` is followed. */
const MAX_INCLUDE_DEPTH = 4;

/** Where an SSH server listens, or is configured to: one that is stopped or socket-activated must not be shut out. */
export function sshPorts(root: string, listening: Profile['listening']): number[] {
  const config = ['sshd_config', 'sshd_config.d/*.conf']
    .map((pattern) => configIn(root, pattern, MAX_INCLUDE_DEPTH))
    .join('\n');
  const configured = [
    ...config.matchAll(/^\s*(?:Port[\s=]+"?|ListenAddress[\s=]+"?(?:[^\s:]+|\[\S+\]):)(\d+)/gim),
    ...dropbearSettings(root).matchAll(/^\s*DROPBEAR_PORT=["']?(\d+)/gm),
  ].map(([, port]) => Number(port));
  const units = wantedUnits(root);
  const activated = units.filter((unit) => startsServer(root, unit)).flatMap((unit) => portsOfSocket(root, unit));
  // On loopback, sshd listens for its users' forwarded ports.
  const open = listening
    .filter(({ process = '', address }) => SERVERS.includes(process) && !isLoopback(address))
    .map(({ port }) => port);
  const onlyActivated = activated.length > 0 && !units.some((unit) => /^(sshd?|dropbear)\.service$/.test(unit));
  const usual = configured.length > 0 || onlyActivated ? [] : [22];
  return [...new Set([...usual, ...configured, ...activated, ...open])]
    .filter((port) => port > 0 && port < 65536)
    .sort((a, b) => a - b);
}

export function isLoopback(address: string): boolean {
  return address.startsWith('127.') || address === '::1';
}

function configIn(root: string, pattern: string, depth: number): string {
  const path = resolve(CONFIG_FOLDER, pattern);
  const escaped = basename(path).replace(/[^\w*?]/g, '\\$&');
  const matcher = new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`);
  const names = namesIn(root + dirname(path)).filter((name) => matcher.test(name));
  const text = names.map((name) => textOrNone(`${root}${dirname(path)}/${name}`)).join('\n');
  const included = [...text.matchAll(/^\s*Include[\s=]+(.+)/gim)].flatMap(([, list = '']) => list.trim().split(/\s+/));
  const below = depth > 0 ? included.map((other) => configIn(root, other.replaceAll('"', ''), depth - 1)) : [];
  return [text, ...below].join('\n');
}

function dropbearSettings(root: string): string {
  return textOrNone(`${root}/etc/default/dropbear`);
}

/** Whatever the socket is called, its service says what it starts. */
function startsServer(root: string, unit: string): boolean {
  if (!unit.endsWith('.socket')) return false;
  const name = unit.slice(0, -'.socket'.length);
  const services = [...settingOf(root, unit, 'Service'), `${name}.service`, `${name}@.service`];
  const commands = services.flatMap((service) => settingOf(root, service, 'ExecStart'));
  return /^(sshd?|dropbear)$/.test(name) || commands.some((command) => /(^|[/-])(sshd|dropbear)(\s|$)/.test(command));
}

/** A port alone, or with an address. Anything else is a path or a virtual machine's socket. */
function portsOfSocket(root: string, unit: string): number[] {
  return settingOf(root, unit, 'ListenStream').flatMap((where) => {
    const [, address = '', port] = /^(?:([\d.]+|\[\S+\]):)?(\d+)(?:%\S+)?$/.exec(where) ?? [];
    return port && !isLoopback(address.replace(/^\[|\]$/g, '')) ? [Number(port)] : [];
  });
}
