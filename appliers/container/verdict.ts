import { digestOf } from '../../resources/digest.ts';
import type { Health } from '../../resources/shapes/container.ts';
import type { ShapeFacts } from '../../resources/shapes/report.ts';
import type { Result } from '../applier.ts';
import { run } from '../program.ts';
import { redactedLines } from '../redact.ts';
import { checkOf } from './checks.ts';
import { fixedAddresses, type Fleet } from './fleet.ts';
import { Monitor } from './health.ts';
import { type ContainerItem, hasData, networksOf } from './identity.ts';
import type { Container } from './inspect.ts';
import { type Life, STEADY } from './life.ts';
import { probe } from './probe.ts';

/** Without a health check, a first start must last this long: most bad ones end at once. */
const FIRST_MOMENT = 500;

/** Says how a container that is as declared is doing. Calls `news` when its health changes later. */
export async function judge(
  fleet: Fleet,
  item: ContainerItem,
  container: Container,
  life: Life,
  news: () => void,
): Promise<Result> {
  const { shape } = item;
  const since = item.memory?.ready?.digest === shape.digest ? item.memory.ready.at : undefined;
  const health = checkOf(
    shape,
    await fleet.images.byId(container.image),
    since === undefined && hasData(shape, container),
  );
  const owner = (shape.networkOf && (await fleet.inspect(shape.networkOf))) || container;
  const [network] = shape.networkOf ? Object.keys(fixedAddresses(owner)) : networksOf(shape);
  const address = network && (owner.addresses[network] || fixedAddresses(owner)[network]);
  const result = await condition(fleet, item, container, life, { health, address, since }, news);
  life.ready = result.state === 'ready';
  if (life.ready) life.healthyRun = container.startedAt;
  if (result.reason !== 'Unhealthy') life.unhealthySince = undefined;
  const facts: ShapeFacts = { ...(address && { address }) };
  if (life.endedAt) facts.lastExit = { at: life.endedAt, how: life.lastExit };
  facts.wasReady = life.ready || since !== undefined;
  if (life.ready && since === undefined) {
    await item.remember({
      ...item.memory,
      addresses: fixedAddresses(container),
      ready: { digest: shape.digest, at: Date.now() },
    });
  } else if (since !== undefined && !health && life.crashes > 0 && isNew(since) && !life.ready) {
    // Running for a moment was all that spoke for it, so this is a failed start after all.
    await item.remember({ ...item.memory, addresses: fixedAddresses(container), ready: undefined });
    facts.wasReady = false;
  }
  if (life.ready) facts.readBack = health ? 'running and healthy' : 'running';
  if (result.state === 'failed') facts.logs = await lastLogs(fleet, item, container);
  return { ...result, facts };
}

/** Names what a monitor watches: this run of this container, with this check. */
export function monitorKey({ shape }: ContainerItem, container: Container): string {
  return digestOf([container.id, container.startedAt, shape.health, shape.imageHealth]);
}

async function condition(
  fleet: Fleet,
  item: ContainerItem,
  container: Container,
  life: Life,
  { health, address, since }: { health?: Health; address?: string; since?: number },
  news: () => void,
): Promise<Result> {
  const { name } = item.shape;
  const uptime = Date.now() - container.startedAt;
  const running = container.status === 'running';
  const crashLoop = (checkIn: number): Result => {
    const message = `${name} ${life.lastExit || 'exited'}${life.crashes > 1 ? ', and keeps doing so' : ''}`;
    return { state: 'failed', reason: 'CrashLoop', message, checkIn: Math.max(checkIn, 100) };
  };
  // One that was well gets a second chance. With a check, so does one that may just have started before its database.
  const proven = since !== undefined && !isNew(since);
  const looping = life.crashes > (health ? 2 : proven ? 1 : 0);
  if (!running || !health) life.stopChecks();
  if (!running) {
    const rest = Math.max(life.restingUntil - performance.now(), 0);
    if (looping) return crashLoop(rest || 250 * Math.min(life.crashes, 20));
    return { state: 'applying', reason: 'Restarting', message: `${name} ${life.lastExit || 'stopped'}`, checkIn: 150 };
  }
  if (life.frozen) {
    const message = `${name} is frozen: a signal has stopped its processes`;
    return { state: 'failed', reason: 'Unhealthy', message, fix: 'Send them SIGCONT, or restart it.' };
  }
  if (!health) {
    if (looping) return crashLoop(STEADY - uptime);
    if (since !== undefined || uptime >= FIRST_MOMENT) return { state: 'ready' };
    const checkIn = Math.min(FIRST_MOMENT - uptime, FIRST_MOMENT);
    return { state: 'applying', reason: 'Starting', message: `${name} has just started`, checkIn };
  }
  const key = monitorKey(item, container);
  if (life.monitor?.of !== key) {
    life.stopChecks();
    const dialled = address || Object.values(container.addresses)[0] || '127.0.0.1';
    const target = { runtime: fleet.runtime, id: container.id, address: dialled };
    const checks = new Monitor(health, container.startedAt, (timeout) => probe(health, target, timeout), news);
    life.monitor = { of: key, checks };
    await checks.settle(200);
  }
  const { verdict, trouble } = life.monitor?.checks ?? { verdict: 'starting', trouble: 'not checked yet' };
  if (verdict === 'healthy') return { state: 'ready' };
  if (looping) return crashLoop(STEADY - uptime);
  const message = `${name} runs, but ${redactedLines(trouble, item.shape.env).join(' ')}`;
  if (verdict === 'starting') return { state: 'applying', reason: 'Starting', message, checkIn: 5000 };
  const ailing = await ailingDependency(fleet, item);
  if (ailing) {
    const cause = `${ailing} fails its check, and so does ${name}, which depends on it`;
    return {
      state: 'failed',
      reason: 'DependencyUnhealthy',
      message: cause,
      fix: `Read the log of ${ailing}.`,
      checkIn: 5000,
    };
  }
  const fix = 'Read its log. If it is only slow to start, raise `health.startPeriod`.';
  return { state: 'failed', reason: 'Unhealthy', message, fix };
}

/** It may not have missed enough checks yet to be called unhealthy itself, and is the likelier cause. */
async function ailingDependency(fleet: Fleet, { shape }: ContainerItem): Promise<string | undefined> {
  for (const [name, { shapeId, monitor }] of fleet.lives) {
    if (shape.needs?.some(({ id }) => id === shapeId) && (await monitor?.checks.failsNow())) return name;
  }
  return undefined;
}

function isNew(readySince: number): boolean {
  return Math.abs(Date.now() - readySince) < STEADY;
}

/** Its two streams come apart, and their timestamps put them together again. */
export async function lastLogs(fleet: Fleet, { shape }: ContainerItem, container: Container): Promise<string[]> {
  const ran = await run([fleet.runtime.name, 'logs', '--timestamps', '--tail=20', container.id], { timeout: 10_000 });
  if (ran.code !== 0) return [];
  const lines = `${ran.stdout}\n${ran.stderr}`.split('\n').map((line) => /^(\S*) ?(.*)/s.exec(line)!);
  const ordered = lines.sort(([, a = ''], [, b = '']) => (a < b ? -1 : a > b ? 1 : 0)).map(([, , text]) => text);
  return redactedLines(ordered.filter((line, index) => line !== ordered[index - 1]).join('\n'), shape.env);
}
