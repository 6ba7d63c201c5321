import { execa } from 'execa';
import { fakeProfile, fakeReport } from '../../runtime/plane/reconcile/fake-host.ts';
import { eventually } from '../support/eventually.ts';
import { cliPath, Plane, resource } from '../support/plane.ts';
import { invite } from '../support/scripted-node.ts';
import type { Figure, Options } from './figures.ts';
import { ownNode, type Usage, usageFigures, watchEmptyNode, watchIdle } from './usage.ts';
import { webAssignment, webModule } from './web.ts';

const nodes = Array.from({ length: 10 }, (_, index) => `node-${index}`);

/** The real control plane and real link connections, on loopback. The nodes only confirm what they are sent. */
export async function idlePlane({ idle }: Options): Promise<Figure[]> {
  const watched = [watchEmptyNode(idle), watch([], idle), watch(['--packed'], idle)] as const;
  const [empty, unpacked, packed] = await Promise.all(watched);
  return [...usageFigures('unpacked', unpacked, empty, 10, 1), ...usageFigures('--packed', packed, empty, 5, 1)];
}

async function watch(args: string[], seconds: number): Promise<Usage> {
  const plane = new Plane({ 'web/module.yaml': resource('Module', 'web', webModule()) });
  for (const node of nodes) {
    const webs = nodes.map((_, at) => ({ name: `${node}-${at}`, port: 8000 + at, greeting: 'idle' }));
    plane.save({ [`${node}.yaml`]: resource('Node', node) });
    for (const web of webs) plane.save({ [`${web.name}.yaml`]: webAssignment(web, node) });
  }
  const options = { env: plane.env, extendEnv: false, stdio: 'ignore', reject: false } as const;
  const up = execa(ownNode(), [cliPath, 'up', '--listen=127.0.0.1:0', ...args], options);
  try {
    for (const node of nodes) await link(plane, node);
    await plane.ready();
    const usage = await watchIdle(up.pid!, seconds);
    await plane.ready();
    return usage;
  } finally {
    up.kill();
    await up;
  }
}

async function link(plane: Plane, name: string) {
  const node = await eventually(() => invite(plane, name, { confirms: false }), { interval: 250 });
  node.profile = fakeProfile(name);
  await node.join();
  await node.connect();
  let report;
  const confirm = () => {
    if (!node.has || report?.serial === node.has.declaration.serial) return;
    report = fakeReport(node.has.declaration, report);
    node.send({ type: 'report', serial: report.serial, shapes: report.shapes });
  };
  node.socket.on('message', confirm);
  confirm();
}
