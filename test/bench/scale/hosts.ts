// A process of many confirming hosts, which does what its fleet asks.
import fastq from 'fastq';
import { callControl } from '../../../runtime/protocol/rpc/control.ts';
import { ConfirmingHost } from './host.ts';

const JOINING_AT_ONCE = 16;

const hosts = [];
const heard = [];

const orders = {
  async join({ state, nodes }) {
    const queue = fastq.promise(async (node) => {
      const host = new ConfirmingHost(await callControl(state, 'link', 'token', { node }), hear);
      await host.join();
      hosts.push(host);
      return host.link();
    }, JOINING_AT_ONCE);
    return sum(await Promise.all(nodes.map((node) => queue.push(node))));
  },
  hangUp: () => hosts.forEach((host) => host.hangUp()),
  link: async () => sum(await Promise.all(hosts.map((host) => host.link()))),
  unlinked: () => hosts.filter(({ linked }) => !linked).length,
};

process.on('disconnect', () => process.exit());
process.on('message', async ({ order, params }) => process.send({ result: (await orders[order](params)) ?? 0 }));
process.send({ result: 0 });

function hear(declaration) {
  if (heard.push(declaration) === 1) setImmediate(() => process.send({ heard: heard.splice(0) }));
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}
