// A node that speaks the link protocol itself, so that a test decides each thing that it says.
import { ok } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { WebSocket } from 'ws';
import { digestOfBytes } from '../../resources/digest.ts';
import { linkPaths } from '../../resources/link.ts';
import { isFrame, Multiplexer } from '../../runtime/protocol/rpc/multiplexer.ts';
import { apiOf } from '../../runtime/cli/api.ts';
import { pinnedFetch, pinnedOptions } from '../../runtime/protocol/link/pinned.ts';
import { eventually } from './eventually.ts';

export function linkFixture(name) {
  return JSON.parse(readFileSync(new URL(`../../fixtures/formats/link-1/${name}.json`, import.meta.url), 'utf8'));
}

const [hello] = linkFixture('host-messages');

/** A node of `plane` that has a token and has not used it. */
export async function invite(plane, name, options = {}, replace = false) {
  return new ScriptedNode(await requestToken(plane, name, replace), options);
}

/** A node that has joined, and has its first declaration. Its connection ends with the control plane. */
export async function linked(plane, name, options = {}) {
  const node = await invite(plane, name, options);
  const { status, message } = await node.join();
  if (status !== 200) throw new Error(message);
  await node.connect();
  await eventually(() => ok(node.has, `${name} has been sent no declaration`));
  return node;
}

export class ScriptedNode {
  secret = randomBytes(24).toString('base64url');
  profile = hello.profile;
  /** All but frames, from every connection. */
  received = [];
  /** The last declaration message. */
  has = undefined;

  /** `token` is decoded. Unless `confirms` is false, it reports each declaration as applied. */
  constructor(token, { methods = {}, confirms = true } = {}) {
    Object.assign(this, { token, methods, confirms });
  }

  get declarations() {
    return this.received.filter(({ type }) => type === 'declaration');
  }

  get headers() {
    return { authorization: `Bearer ${this.token.node}.${this.secret}` };
  }

  request(path, init = {}) {
    return pinnedFetch(this.token.pin)(this.token.link + path, { headers: this.headers, ...init });
  }

  /** Gives the status, and the answer's fields. */
  async join(changes = {}) {
    const { mesh, node, secret } = this.token;
    const body = { protocol: 1, mesh, node, token: secret, secretHash: digestOfBytes(this.secret), ...changes };
    const response = await this.request(linkPaths.join, { method: 'POST', body: JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  }

  /** Opens the WebSocket, and says nothing. `closed` then gives the close code and reason. */
  async dial() {
    const url = this.token.link.replace('https', 'wss') + linkPaths.socket;
    const socket = (this.socket = new WebSocket(url, { ...pinnedOptions(this.token.pin), headers: this.headers }));
    const calls = (this.calls = new Multiplexer((frame) => this.send(frame), this.methods));
    this.closed = new Promise((resolve) => {
      socket.on('close', (code, reason) => {
        calls.close();
        resolve({ code, reason: String(reason) });
      });
    });
    socket.on('error', () => undefined).on('message', (data) => this.#receive(JSON.parse(data)));
    await once(socket, 'open');
  }

  /** Dials and says hello. Resolves with the welcome. */
  async connect() {
    await this.dial();
    this.send({ ...hello, profile: this.profile, report: this.#report(), declared: this.has?.digest });
    const refused = this.closed.then(({ reason }) => Promise.reject(new Error(reason)));
    return JSON.parse((await Promise.race([once(this.socket, 'message'), refused]))[0]);
  }

  send(message) {
    this.socket.send(typeof message === 'string' ? message : JSON.stringify(message));
  }

  async hangUp() {
    this.socket?.terminate();
    await this.closed;
  }

  #receive(message) {
    if (isFrame(message)) return this.calls.receive(message);
    this.received.push(message);
    if (message.type !== 'declaration') return;
    const before = Object.keys(this.#report().shapes).map((id) => [id, null]);
    this.has = message;
    const { serial, shapes } = this.#report();
    if (this.confirms) this.send({ type: 'report', serial, shapes: { ...Object.fromEntries(before), ...shapes } });
  }

  #report() {
    const { serial = 0, shapes = [], removals = [] } = (this.confirms && this.has?.declaration) || {};
    const ready = shapes.map(({ id, digest }) => [id, { digest, state: 'ready' }]);
    const removed = removals.map(({ id, token }) => [id, { digest: token, state: 'removed' }]);
    return { serial, shapes: Object.fromEntries([...ready, ...removed]) };
  }
}

export function requestToken({ state }, node, replace = false) {
  return apiOf({ state }).call('POST /v1/nodes/{node}/tokens', { node, replace });
}
