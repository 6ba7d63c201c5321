import { Resolver } from 'node:dns/promises';
import { get } from 'node:http';
import { codeOf, messageOf } from '../../resources/failure.ts';
import type { Probe } from '../../resources/shapes/probe.ts';
import { run } from '../program.ts';
import { complaint } from '../setback.ts';
import { askHttps } from './https.ts';

/** What is wrong, in words that are the same each time that it is. */
export interface Miss {
  reason: 'NoAnswer' | 'BadGateway' | 'BadCertificate';
  message: string;
}

/** Asks once, and never throws. */
export async function ask(probe: Probe, timeout: number): Promise<Miss | undefined> {
  const over = new AbortController();
  const { signal } = over;
  // Cleared afterwards, so that it does not wake an idle host.
  const timer = setTimeout(() => over.abort(), timeout).unref();
  try {
    if ('https' in probe) return await askHttps(probe.https, signal);
    if ('socket' in probe) await askSocket(probe.socket, signal);
    else if ('dns' in probe) await askDns(probe.dns, timeout, signal);
    else {
      const ran = await run(probe.command, { timeout });
      if (ran.code !== 0) throw new Error(complaint(ran, 1));
    }
    return undefined;
  } catch (error) {
    const late = signal.aborted || codeOf(error) === 'ETIMEOUT';
    const cause = late ? `no answer within ${timeout / 1000} s` : (CAUSES[codeOf(error) ?? ''] ?? messageOf(error));
    return { reason: 'NoAnswer', message: cause };
  } finally {
    clearTimeout(timer);
  }
}

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection is refused',
  ECONNRESET: 'the connection is closed with no answer',
  ENOENT: 'its socket is gone',
  ENOTFOUND: 'the name is not found',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
};

function askSocket(socketPath: string, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    // A socket has no host name, and Caddy 2.6 logs an error for any that is given.
    get({ socketPath, path: '/', setHost: false, headers: { host: '' }, agent: false, signal }, (answer) => {
      answer.on('error', reject).on('end', resolve).resume();
    }).on('error', reject);
  });
}

async function askDns({ server, name }: { server: string; name: string }, timeout: number, signal: AbortSignal) {
  const resolver = new Resolver({ timeout, tries: 1 });
  resolver.setServers([server]);
  signal.addEventListener('abort', () => resolver.cancel());
  await resolver.resolve4(name);
}
