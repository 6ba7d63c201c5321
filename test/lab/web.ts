// What the tests of routes and rollouts share: an app, and ways to call it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { app } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';

/** It answers with its version and node, at once on / and after half a second on /cgi-bin/slow. */
const SERVE = `echo "$VERSION on $NODE" >/var/www/index.html
mkdir -p /var/www/cgi-bin
printf '#!/bin/sh\\ncat >/dev/null; sleep 0.5; printf "Content-Type: text/plain\\\\r\\\\n\\\\r\\\\n"; cat ../index.html' >/var/www/cgi-bin/slow
chmod +x /var/www/cgi-bin/slow
case $VERSION in broken*) echo 'cannot find its tables' >&2 ;; *) touch /var/www/healthz ;; esac
exec httpd -f -h /var/www`;

export function web(name, { container = {}, ...spec }) {
  const health = { http: '/healthz', port: 80, interval: '1s', retries: 3 };
  const files = app(name, { ...spec, container: { init: true, command: ['sh', '-c', SERVE], health, ...container } });
  const document = JSON.parse(files[`${name}.yaml`]);
  document.spec.module.env.NODE = { template: '{{ node.name }}' };
  return { [`${name}.yaml`]: JSON.stringify(document) };
}

/** Asks `address` for a name. The status is 0 where no answer came. */
export async function ask(place, address, name, ...options) {
  const resolve = ['--resolve', `${name}:443:${address}`, '--noproxy', '*'];
  const argv = ['curl', '-sS', '-m', '20', '-w', '\n%{http_code}', ...resolve, `https://${name}/`, ...options];
  const { stdout, stderr } = await place.run(argv, { reject: false });
  const lines = stdout.split('\n');
  return { status: Number(lines.pop()), body: lines.join('\n').trim() || stderr };
}

export async function startProgram(machine, name, ...args) {
  await machine.write(`/opt/${name}.mjs`, readFileSync(join(import.meta.dirname, 'programs', `${name}.mjs`)));
  return machine.spawn(['node', `/opt/${name}.mjs`, ...args]);
}

/** How often each answer came while `work` ran. */
export async function underLoad(machine, args, work) {
  const load = await startProgram(machine, 'load', ...args);
  try {
    await eventually(() => expect(load.log()).to.include('started'));
    await work();
  } finally {
    await load.stop();
  }
  return JSON.parse(load.log().trim().split('\n').at(-1));
}

/** A proxy's reload closes idle HTTP/1.1 connections, as any server may, and a client sends such a request again. */
export function acrossReloads({ 'error on an idle connection': _resent, ...answers }) {
  return answers;
}
