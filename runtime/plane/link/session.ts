import type { WebSocket } from 'ws';
import type { Digest } from '../../../resources/digest.ts';
import { Failure, messageOf } from '../../../resources/failure.ts';
import { closeCodes, HEARTBEAT, type HostMessage, LINK_PROTOCOL, type PlaneMessage } from '../../../resources/link.ts';
import { disconnected } from '../../../resources/presence.ts';
import type { Profile } from '../../../resources/profile.ts';
import { requestKey } from '../../../resources/records/link.ts';
import { mapSealed } from '../../../resources/shapes/text.ts';
import { isFrame, Multiplexer } from '../../protocol/rpc/multiplexer.ts';
import { clockAhead } from './clock.ts';
import { addressOf, type Link } from './context.ts';
import { entitlementOf } from './entitlement.ts';
import { ReceivedReport } from './received-report.ts';
import { limits } from '../../protocol/link/limits.ts';
import { parseHostMessage, parseJson } from '../../protocol/link/messages.ts';
import { nodeMethods } from './relay.ts';

/** Milliseconds between pings. */
export const BEAT = 5000;
/** After so many without an answer the node is said to be silent. Its connection is kept for longer: it may be slow. */
const DOUBTED_BEATS = 3;
const SILENT_BEATS = (3 * HEARTBEAT) / BEAT;
const CLOSING = 2000;

/** One node's connection. The node is who the connection says: no message names one. */
export class Session {
  readonly node: string;
  readonly calls: Multiplexer;
  readonly #link: Link;
  readonly #socket: WebSocket;
  readonly #from: string;
  readonly #greeted: () => void;
  /** Absent before `hello`. */
  #received: ReceivedReport | undefined;
  /** The digest of the declaration that the host has or was sent, and that declaration's content. */
  #has: { digest?: Digest; blobs?: Set<Digest> } = {};
  #told: string | undefined;
  #silent = 0;
  #lastMessageAt = Date.now();
  #second = { began: 0, messages: 0, bytes: 0 };
  #ended = false;
  #syncing = false;

  constructor(link: Link, node: string, socket: WebSocket, from: string, greeted: () => void) {
    [this.#link, this.node, this.#socket, this.#from, this.#greeted] = [link, node, socket, from, greeted];
    this.calls = new Multiplexer((frame) => this.#send(frame), nodeMethods(link, node));
    link.sessions.get(node)?.close(closeCodes.replaced, 'a newer connection has taken its place');
    link.sessions.set(node, this);
    socket.on('message', (data: Buffer) => this.#receive(data));
    socket.on('pong', () => this.ready && this.#answered());
    socket.on('ping', (time: Buffer) => this.#pinged(time));
    socket.on('close', () => this.#end('it closed the connection'));
    socket.on('error', (error) => {
      link.counts.messagesRefused++;
      link.log.warn('message refused', { node, error, limit: limits.messageBytes });
      this.close(closeCodes.invalid, messageOf(error));
    });
  }

  get ready(): boolean {
    return this.#received !== undefined && !this.#ended;
  }

  /** Content of what it was sent last, which it may still need while a newer declaration is held. */
  wasSent(blob: Digest): boolean {
    return this.#has.blobs?.has(blob) ?? false;
  }

  beat(): void {
    if (this.#silent === DOUBTED_BEATS) this.#noteSilence(this.#lastMessageAt);
    if (++this.#silent <= SILENT_BEATS) return this.#socket.ping();
    this.#end('it went silent');
    this.#socket.terminate();
  }

  close(code: number, reason: string): void {
    this.#end(reason, code === closeCodes.replaced);
    this.#socket.close(code, reason.replace(/[^ -~]/g, '?').slice(0, 120));
    setTimeout(() => this.#socket.terminate(), CLOSING).unref();
  }

  /** Brings the stored report and the host up to date, once for all that happens in one turn of the event loop. */
  sync(): void {
    if (this.#syncing) return;
    this.#syncing = true;
    setImmediate(() => {
      this.#syncing = false;
      try {
        this.#sync();
      } catch (error) {
        this.#link.log.error('declaration cannot be sent', { node: this.node, error });
      }
    });
  }

  #sync(): void {
    if (!this.#received || this.#ended) return;
    const { mirrors, tables, sealer, counts, log } = this.#link;
    const address = addressOf(this.#link);
    if (address !== this.#told)
      this.#send({ type: 'welcome', protocol: LINK_PROTOCOL, time: Date.now(), link: address });
    this.#told = address;
    const document = mirrors.declarations.get(this.node);
    const sealed = document?.value?.declaration;
    const entitlement = sealed && entitlementOf(sealed);
    const afterRestore = tables.requests.get(requestKey('restore', 'mesh'))?.at;
    // A host that may be ahead of this state is sent nothing until its report has been compared with the declaration.
    const unchecked = afterRestore !== undefined && document?.value?.checked !== afterRestore;
    const held = !sealed || Boolean(document.holds?.length) || unchecked || this.#received.serial > sealed.serial;
    tables.reports.set(this.node, { ...this.#received.report(entitlement?.ids ?? new Set(), held), afterRestore });
    if (!entitlement || held) return;
    if (entitlement.digest !== this.#has.digest) {
      const declaration = mapSealed(sealed, (text) => ({ plain: sealer.open({ sealed: text }) }));
      this.#send({ type: 'declaration', declaration, digest: entitlement.digest });
      counts.declarationsSent++;
      log.debug('declaration sent', { node: this.node, serial: declaration.serial });
    }
    this.#has = entitlement;
  }

  #receive(data: Buffer): void {
    if (this.#ended) return;
    this.#answered();
    this.#pace(data.length);
    try {
      const text = data.toString();
      if (!this.#received && !this.#speaksOurProtocol(text)) return;
      this.#handle(parseHostMessage(text));
    } catch (error) {
      this.#link.counts.messagesRefused++;
      this.#link.log.warn('message refused', { node: this.node, error });
      this.close(closeCodes.invalid, `message refused: ${messageOf(error)}`);
    }
  }

  /** Asked before the rest is checked, since another protocol's `hello` may have any form. */
  #speaksOurProtocol(text: string): boolean {
    const protocol = (parseJson(text) as { protocol?: unknown } | null)?.protocol;
    if (typeof protocol !== 'number' || protocol === LINK_PROTOCOL) return true;
    this.close(
      closeCodes.protocol,
      `the host speaks link protocol ${protocol}, and the control plane ${LINK_PROTOCOL}`,
    );
    return false;
  }

  #handle(message: HostMessage): void {
    if (message.type === 'hello') {
      const received = new ReceivedReport();
      received.add(message.report);
      if (!this.#received) this.#link.log.info('node linked', { node: this.node, from: this.#from });
      [this.#received, this.#has, this.#told] = [received, { digest: message.declared }, undefined];
      this.#present(message.profile);
      this.#sync();
      return this.#greeted();
    }
    if (!this.#received) throw new Error('the first message must be hello');
    if (isFrame(message)) return this.calls.receive(message);
    if (message.type === 'profile') return this.#present(message.profile);
    this.#received.add(message);
    this.sync();
  }

  #answered(): void {
    if (this.#silent > DOUBTED_BEATS) this.#noteSilence(undefined);
    [this.#silent, this.#lastMessageAt] = [0, Date.now()];
  }

  #pinged(time: Buffer): void {
    this.#pace(0);
    const { profiles } = this.#link.tables;
    const presence = profiles.get(this.node);
    if (!this.ready || !presence?.connected) return;
    const ahead = clockAhead(time, presence.clockAhead);
    if (ahead !== presence.clockAhead) profiles.set(this.node, { ...presence, clockAhead: ahead });
  }

  #noteSilence(silentSince: number | undefined): void {
    const { profiles } = this.#link.tables;
    const presence = profiles.get(this.node);
    if (this.ready && presence?.connected) profiles.set(this.node, { ...presence, silentSince });
  }

  #present(profile: Profile): void {
    const { profiles } = this.#link.tables;
    const before = profiles.get(this.node);
    profiles.set(this.node, {
      profile,
      connected: true,
      since: before?.connected ? before.since : Date.now(),
      from: this.#from,
      ...(before?.clockAhead !== undefined && { clockAhead: before.clockAhead }),
    });
  }

  /** A node that sends too fast is read more slowly, so that it cannot starve the others. */
  #pace(bytes: number): void {
    const now = performance.now();
    if (now - this.#second.began > 1000) this.#second = { began: now, messages: 0, bytes: 0 };
    this.#second.bytes += bytes;
    const within = ++this.#second.messages <= limits.messagesPerSecond && this.#second.bytes <= limits.bytesPerSecond;
    if (within || this.#socket.isPaused) return;
    this.#socket.pause();
    setTimeout(() => this.#socket.resume(), this.#second.began + 1001 - now).unref();
    this.#checkBacklog();
  }

  #send(message: PlaneMessage): void {
    if (!this.#ended && this.#checkBacklog()) this.#socket.send(JSON.stringify(message));
  }

  #checkBacklog(): boolean {
    if (this.#socket.bufferedAmount <= limits.unsentBytes) return true;
    this.close(closeCodes.flooding, 'it does not read what it is sent');
    return false;
  }

  #end(reason: string, replaced = false): void {
    if (this.#ended) return;
    this.#ended = true;
    const { sessions, tables, log } = this.#link;
    sessions.delete(this.node);
    this.calls.close(
      new Failure(`The link to ${this.node} was lost: ${reason}.`, `See \`mesh describe node ${this.node}\`.`),
    );
    const presence = tables.profiles.get(this.node);
    if (replaced || !presence?.connected) return;
    tables.profiles.set(this.node, disconnected(presence, Date.now()));
    log.info('node disconnected', { node: this.node, reason });
  }
}
