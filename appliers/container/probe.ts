import { request } from 'node:http';
import { connect } from 'node:net';
import { codeOf, messageOf } from '../../resources/failure.ts';
import type { Health } from '../../resources/shapes/container.ts';
import { run } from '../program.ts';
import { complaint } from '../setback.ts';
import type { Runtime } from './runtime.ts';

export interface Target {
  runtime: Runtime;
  id: string;
  address: string;
}

/** One check. Gives what is wrong, nothing, or null where it could not be made. */
export async function probe(health: Health, target: Target, timeout: number): Promise<string | undefined | null> {
  for (const port of health.listens ?? []) {
    const trouble = await dial(target.address, port, timeout);
    if (trouble) return `${trouble}, and a route leads to it`;
  }
  if ('http' in health) return get(target.address, health.port, health.http, timeout);
  if ('tcp' in health) return dial(target.address, health.tcp, timeout);
  const ran = await run([target.runtime.name, 'exec', '--', target.id, ...health.command], { timeout });
  if (ran.code === 0) return undefined;
  // A command gets there through the runtime, whose silence says nothing about the app.
  const doubtful = ran.timedOut || /daemon|containerd/i.test(ran.stderr);
  if (doubtful && (await run([target.runtime.name, 'top', target.id], { timeout: 5000 })).timedOut) return null;
  if (/Cannot connect to the Docker daemon|failed to connect to the docker API/i.test(ran.stderr)) return null;
  return `its check failed: ${complaint(ran, 1)}`;
}

/** Loading the HTTP client takes a while, which can pass while the container starts. */
export function prepareProbe(health: Health | undefined): void {
  if (health && 'http' in health) void import('ky');
}

async function get(address: string, port: number, path: string, timeout: number): Promise<string | undefined> {
  const { default: ky } = await import('ky');
  const what = `GET ${path} on port ${port}`;
  try {
    const options = { timeout, retry: 0, throwHttpErrors: false, fetch: statusOnly };
    const { status } = await ky.get(`http://${address}:${port}${path}`, options);
    return status < 400 ? undefined : `${what} answered ${status}`;
  } catch (error) {
    return `${what} ${explain(error)}`;
  }
}

/** Node's own `fetch` refuses ports such as 6000 and 10080, and keeps connections open between checks. */
function statusOnly(input: RequestInfo | URL): Promise<Response> {
  const { url, signal } = input as Request;
  return new Promise((resolve, reject) => {
    const asking = request(url, { agent: false, signal, headers: { 'user-agent': 'mesh-health' } }, (answer) => {
      const timer = setTimeout(() => answer.destroy(), 1000).unref();
      answer.on('error', () => {}).on('close', () => clearTimeout(timer));
      answer.resume();
      resolve(new Response(null, { status: Math.min(Math.max(answer.statusCode ?? 599, 200), 599) }));
    });
    asking.on('error', reject).end();
  });
}

function dial(host: string, port: number, timeout: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const end = (trouble?: string) => {
      socket.destroy();
      resolve(trouble && `port ${port} ${trouble}`);
    };
    const socket = connect({ host, port, timeout }, () => end());
    socket.on('timeout', () => end('did not answer in time')).on('error', (error) => end(explain(error)));
  });
}

function explain(error: unknown): string {
  if (codeOf(error) === 'ECONNREFUSED') return 'refused the connection';
  if (error instanceof Error && error.name === 'TimeoutError') return 'did not answer in time';
  return `failed: ${codeOf(error) ?? messageOf(error)}`;
}
