import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { messageOf } from '../../../resources/failure.ts';
import { type Address, cannotListen, formatAddress, parseAddress } from '../../protocol/link/address.ts';
import { replaceFile } from '../../platform/synced-file.ts';
import type { Child } from './child.ts';
import { Exposition } from './exposition.ts';
import { countRecords } from './record-metrics.ts';

/** Serves /metrics, and names its address in `run/metrics.json` in the form of Prometheus's file-based discovery. */
export async function serveMetrics(
  state: string,
  where: string,
  children: Child[],
): Promise<{ url: string; close(): void }> {
  const { host = '127.0.0.1', port } = parseAddress(where, '--metrics');
  let scrape: Promise<string> | undefined;
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('See /metrics.\n');
    scrape ??= collect(state, children).finally(() => (scrape = undefined));
    scrape.then(
      (text) => response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text),
      (error: unknown) => response.writeHead(500).end(`${messageOf(error)}\n`),
    );
  });
  await new Promise<void>((resolve, reject) => {
    server.on('error', (error) => reject(cannotListen(error, { host, port }, '--metrics'))).listen(port, host, resolve);
  });
  const target = formatAddress({ host, port: (server.address() as Address).port });
  const discovery = join(state, 'run', 'metrics.json');
  // A full disk must not keep the control plane down.
  await replaceFile(discovery, `${JSON.stringify([{ targets: [target] }])}\n`).catch(() => undefined);
  return {
    url: `http://${target}/metrics`,
    close() {
      server.close().closeAllConnections();
      rmSync(discovery, { force: true });
    },
  };
}

async function collect(state: string, children: Child[]): Promise<string> {
  const metrics = new Exposition();
  const stats = await Promise.all(children.map((child) => child.stats()));
  children.forEach((child, index) => {
    const { name, state: life, restarts } = child.status();
    metrics.add('mesh_process_up', { process: name }, Number(life === 'running'));
    metrics.add('mesh_process_restarts_total', { process: name }, restarts);
    const { stages = {}, link } = stats[index] ?? {};
    for (const [stage, { queued, visits, error }] of Object.entries(stages)) {
      metrics.add('mesh_queue_depth', { stage }, queued);
      metrics.add('mesh_reconciles_total', { stage }, visits);
      metrics.add('mesh_stage_failing', { stage }, Number(error !== undefined));
    }
    if (!link) return;
    metrics.add('mesh_link_connections', {}, link.connected);
    metrics.add('mesh_link_unsaved_records', {}, link.unsaved);
    metrics.add('mesh_link_declarations_sent_total', {}, link.declarationsSent);
    metrics.add('mesh_link_joins_refused_total', {}, link.joinsRefused);
    metrics.add('mesh_link_messages_refused_total', {}, link.messagesRefused);
  });
  await countRecords(state, metrics);
  return metrics.text();
}
