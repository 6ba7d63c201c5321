// Stands where a stopped control plane stood, with its key, to say what the real one never would.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { WebSocketServer } from 'ws';
import { digestOf } from '../../../resources/digest.ts';
import { shapeDigest } from '../../../resources/shapes/id.ts';
import { isFrame, Multiplexer } from '../../../runtime/protocol/rpc/multiplexer.ts';
import { readIdentity } from '../../../runtime/plane/keys/identity.ts';
import { requireLinkKey } from '../../../runtime/plane/keys/link-key.ts';

export class ScriptedLink {
  /** What the host has said. */
  hellos = [];
  report = { shapes: {} };
  /** By digest. */
  content = new Map();
  /** Milliseconds by which its clock is ahead. */
  skew = 0;
  serial = 1000;
  calls!: Multiplexer;
  socket;

  constructor(readonly plane) {
    const { privateKey: key, certificate: cert } = requireLinkKey(plane.state);
    this.server = createServer({ key, cert }, ({ url }, answer) => {
      const bytes = this.content.get(url.split('/').at(-1));
      answer
        .writeHead(bytes ? 200 : url === '/v1/ping' ? 204 : 404, {
          date: new Date(Date.now() + this.skew).toUTCString(),
        })
        .end(bytes);
    });
    new WebSocketServer({ server: this.server }).on('connection', (socket) => {
      this.socket = socket.on('error', () => undefined);
      this.calls = new Multiplexer((frame) => this.send(frame), { call: (params) => ({ echoed: params }) });
      socket.on('message', (data) => this.receive(JSON.parse(data)));
    });
  }

  async listen() {
    await once(this.server.listen(this.plane.port, '127.0.0.1'), 'listening');
    return this;
  }

  declare(shapes, more = {}) {
    const declared = shapes.map((shape) => ({ ...shape, digest: shapeDigest(shape) }));
    const mesh = readIdentity(this.plane.state).id;
    const declaration = {
      version: 1,
      mesh,
      node: 'ace',
      serial: ++this.serial,
      shapes: declared,
      removals: [],
      reserved: [],
      ...more,
    };
    this.send({ type: 'declaration', declaration, digest: digestOf(declaration) });
  }

  async close() {
    this.socket?.terminate();
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private send(message) {
    this.socket.send(JSON.stringify(message));
  }

  private receive(message) {
    if (isFrame(message)) return this.calls.receive(message);
    if (message.type === 'report') this.report = { ...message, shapes: { ...this.report.shapes, ...message.shapes } };
    if (message.type !== 'hello') return;
    this.hellos.push(message);
    this.report = message.report;
    this.send({ type: 'welcome', protocol: 1, time: Date.now(), link: this.plane.link });
  }
}
