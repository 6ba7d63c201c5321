// A host that joins and links as the real one does, over TLS, and confirms each declaration without applying it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { digestOfBytes } from '../../../resources/digest.ts';
import { LINK_PROTOCOL, linkPaths } from '../../../resources/link.ts';
import { pinnedFetch, pinnedOptions } from '../../../runtime/protocol/link/pinned.ts';
import { fakeProfile, fakeReport } from '../../../runtime/plane/reconcile/fake-host.ts';

export class ConfirmingHost {
  linked = false;
  #secret = randomBytes(24).toString('base64url');
  #report = { serial: 0, shapes: {} };
  #declared = undefined;
  #socket = undefined;

  /** `heard` is told of each declaration: how many containers it has, and how many it starts and stops. */
  constructor(token, heard) {
    Object.assign(this, { token, heard });
  }

  async join() {
    const { link, pin, mesh, node, secret } = this.token;
    const request = { protocol: LINK_PROTOCOL, mesh, node, token: secret, secretHash: digestOfBytes(this.#secret) };
    const response = await pinnedFetch(pin)(link + linkPaths.join, { method: 'POST', body: JSON.stringify(request) });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${node} could not join: ${answer}`);
  }

  /** Dials until it is welcomed, and gives the number of tries that failed. */
  async link() {
    for (let failed = 0; ; failed++) {
      if (await this.#dial().catch(() => false)) return failed;
      await pause(1000);
    }
  }

  hangUp() {
    this.#socket?.terminate();
    this.linked = false;
  }

  async #dial() {
    const { link, pin, node } = this.token;
    const options = { ...pinnedOptions(pin), headers: { authorization: `Bearer ${node}.${this.#secret}` } };
    const socket = (this.#socket = new WebSocket(link.replace('https', 'wss') + linkPaths.socket, options));
    const closed = new Promise((resolve) => socket.on('close', resolve));
    void closed.then(() => socket === this.#socket && (this.linked = false));
    socket.on('error', () => undefined).on('message', (data) => this.#receive(JSON.parse(data)));
    await once(socket, 'open');
    const profile = { ...fakeProfile(node), arch: 'amd64', memory: 2 ** 33 };
    this.#send({ type: 'hello', protocol: LINK_PROTOCOL, profile, report: this.#report, declared: this.#declared });
    await Promise.race([once(socket, 'message'), closed]);
    return (this.linked = socket.readyState === WebSocket.OPEN);
  }

  #receive({ type, declaration, digest }) {
    if (type !== 'declaration') return;
    const at = Number(process.hrtime.bigint()) / 1e6;
    const [before, report] = [this.#report.shapes, fakeReport(declaration, this.#report)];
    const shapes = {};
    for (const id in before) if (!report.shapes[id]) shapes[id] = null;
    for (const [id, now] of Object.entries(report.shapes)) if (now.digest !== before[id]?.digest) shapes[id] = now;
    [this.#report, this.#declared] = [report, digest];
    this.#send({ type: 'report', serial: report.serial, shapes });

    const count = (reports, state) =>
      Object.entries(reports).filter(([id, it]) => id.startsWith('container:') && it?.state === state).length;
    const changed = { started: count(shapes, 'ready'), stopped: count(shapes, 'removed') };
    this.heard({ node: declaration.node, at, containers: count(report.shapes, 'ready'), ...changed });
  }

  #send(message) {
    this.#socket.send(JSON.stringify(message));
  }
}
