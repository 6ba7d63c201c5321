// The built program on this machine: a control plane and partial hosts, in scratch folders and on loopback.
import { join } from 'node:path';
import { execa } from 'execa';
import { eventually } from './eventually.ts';
import { scratch, writeFiles } from './folder.ts';

export const cliPath = join(import.meta.dirname, '../../dist/cli.cjs');

/** A resource as text, for a file of the store. */
export function resource(kind, name, spec = {}) {
  return `${JSON.stringify({ apiVersion: 'mesh/v1', kind, metadata: { name }, spec })}\n`;
}

/** A running control plane on a store of `files`. Call `close` in an `after` hook. */
export async function startPlane(files = {}, options = {}) {
  const plane = new Plane(files, options);
  await plane.start();
  return plane;
}

/** A long-running `mesh` command. */
class Running {
  log = '';

  constructor(program, args, env) {
    this.process = execa(process.execPath, [program, ...args], { env, stdin: 'ignore', reject: false, buffer: false });
    for (const stream of [this.process.stdout, this.process.stderr]) stream.on('data', (text) => (this.log += text));
    this.ended = this.process.then(({ exitCode, signal }) => (this.exit = { exitCode, signal }));
  }

  get pid() {
    return this.process.pid;
  }

  stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    return this.ended;
  }
}

export class Plane {
  folder = scratch();
  store = join(this.folder, 'store');
  state = join(this.folder, 'state');
  /** By node, the host that was started last. */
  hosts = new Map();
  /** Chosen at the first start, and kept. */
  port = 0;
  #started = [];

  /** `args` are added to `mesh up`. `program` is the `cli.cjs` to run. */
  constructor(files = {}, { packed = true, args = [], program = cliPath } = {}) {
    this.program = program;
    this.args = [...(packed ? ['--packed'] : []), ...args];
    this.save({ '.keep': '', ...files });
  }

  get env() {
    return { MESH_STORE: this.store, MESH_STATE: this.state, XDG_STATE_HOME: this.folder, MESH_LOG_FORMAT: 'json' };
  }

  /** Path to text; `null` deletes. */
  save(files) {
    writeFiles(this.store, files);
  }

  /** Runs `mesh ARGS` to its end. Options of execa, such as `{ reject: false }` or `{ input }`, may come last. */
  cli(...args) {
    const options = args.find((arg) => typeof arg !== 'string') ?? {};
    const words = args.filter((arg) => typeof arg === 'string');
    const stdin = options.input === undefined ? 'ignore' : 'pipe';
    return execa(process.execPath, [this.program, ...words], {
      stdin,
      timeout: 60_000,
      ...options,
      env: { ...this.env, ...options.env },
    });
  }

  /** Starts `mesh ARGS` in the background. It is ended by `close`. */
  spawn(...args) {
    const running = new Running(this.program, args, this.env);
    this.#started.push(running);
    return running;
  }

  /** Starts `mesh up`, and waits until all its processes run. */
  async start() {
    const up = (this.up = this.spawn('up', '--listen', `127.0.0.1:${this.port}`, ...this.args));
    const line = await eventually(
      () => {
        const found = up.log
          .split('\n')
          .slice(0, -1)
          .find((entry) => entry.includes('"control plane ready"'));
        if (!found && !up.exit) throw new Error(`mesh up is not ready:\n${up.log}`);
        return found;
      },
      { timeout: 60_000 },
    );
    if (!line) throw new Error(`mesh up ended:\n${up.log}`);
    ({ link: this.link, metrics: this.metrics } = JSON.parse(line));
    this.port = Number(new URL(this.link).port);
  }

  /** Stops the control plane, and leaves the hosts running. */
  stop(signal) {
    return this.up.stop(signal);
  }

  async ps() {
    return JSON.parse((await this.cli('ps', '-o', 'json')).stdout);
  }

  async token(node, ...more) {
    return (await this.cli('token', 'create', node, ...more)).stdout;
  }

  /** The folder that stands for a node's machine, or a path on it. */
  root(node, path = '') {
    return join(this.folder, 'machines', node, path);
  }

  /** Starts a partial host that joins as `node`. */
  async join(node) {
    return this.host(node, '--token', await this.token(node));
  }

  /** Starts the host of a node that has joined. */
  host(node, ...more) {
    const host = this.spawn('host', '--root', this.root(node), ...more);
    this.hosts.set(node, host);
    return host;
  }

  /** Waits for `KIND/NAME`s, or for everything. A failure carries `mesh describe` and the logs. */
  async ready(...refs) {
    const waited = await this.cli('wait', ...(refs.length > 0 ? refs : ['--all']), '--timeout', '45s', {
      reject: false,
    });
    if (!waited.failed) return;
    const described = await this.cli('describe', { reject: false });
    const logs = [this.up, ...this.hosts.values()].map(({ log }) => log.slice(-3000));
    throw new Error([waited.stderr, described.stdout, ...logs].join('\n\n'));
  }

  async get(kind, name) {
    return JSON.parse((await this.cli('get', kind, ...(name ? [name] : []), '-o', 'json')).stdout);
  }

  /** Ends all that was started. */
  async close() {
    await Promise.all(this.#started.map((running) => running.stop()));
  }
}
