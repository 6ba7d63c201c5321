import { fork } from 'node:child_process';
import { join } from 'node:path';

const PROCESSES = 2;

/** Confirming hosts, spread over a few processes. Each order resolves with the sum of what the processes answer. */
export class Fleet {
  /** Each declaration that a host has received. */
  heard = [];
  #workers = [];

  static async start() {
    const fleet = new Fleet();
    for (let count = 0; count < PROCESSES; count++) {
      const worker = fork(join(import.meta.dirname, 'hosts.ts'), { execArgv: ['--import', 'tsx'] });
      worker.on('message', ({ heard = [] }) => fleet.heard.push(...heard));
      fleet.#workers.push(worker);
    }
    await Promise.all(fleet.#workers.map(answerOf));
    return fleet;
  }

  /** Gives the number of dials that failed, as does `link`. */
  join(state, nodes) {
    return this.#ask('join', (index) => ({ state, nodes: nodes.filter((_, at) => at % PROCESSES === index) }));
  }

  /** Every host dials at the same moment. */
  link() {
    return this.#ask('link');
  }

  hangUp() {
    return this.#ask('hangUp');
  }

  unlinked() {
    return this.#ask('unlinked');
  }

  close() {
    this.#workers.forEach((worker) => worker.kill());
  }

  /** What the hosts were sent since the last call. */
  take() {
    const heard = this.heard.splice(0);
    const total = (field) => heard.reduce((sum, it) => sum + it[field], 0);
    const nodes = new Set(heard.map(({ node }) => node)).size;
    return { declarations: heard.length, nodes, started: total('started'), stopped: total('stopped') };
  }

  async #ask(order, paramsFor = () => undefined) {
    this.#workers.forEach((worker, index) => worker.send({ order, params: paramsFor(index) }));
    return (await Promise.all(this.#workers.map(answerOf))).reduce((a, b) => a + b);
  }
}

function answerOf(worker) {
  return new Promise((resolve, reject) => {
    const ended = () => reject(new Error('a process of hosts has ended'));
    worker.once('exit', ended).on('message', function listener({ result }) {
      if (result === undefined) return;
      worker.off('message', listener).off('exit', ended);
      resolve(result);
    });
  });
}
