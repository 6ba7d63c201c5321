import { expect } from 'chai';
import { runOptions } from '../../../appliers/container/arguments.ts';
import { refusalOf } from '../../../appliers/queues/refusal.ts';
import { merge } from '../../../controllers/declarations/merge.ts';
import { instances } from '../../../resources/records/instance.ts';
import { unknownKey } from '../../../resources/shapes/keys.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { assignment, node } from '../routes/stores.ts';

const withModule = (module, spec = {}) => ({ ...node('ace'), ...assignment('web', { node: 'ace', module, ...spec }) });
const withApp = (app, more = {}) =>
  withModule({ containers: { app: { image: 'app:1', ...app }, vpn: { image: 'vpn:1' } }, ...more });

describe("a container's fields", () => {
  it('that set limits each reach the runtime', async () => {
    const limits = {
      memory: '1Mi',
      memorySwap: -1,
      memoryReservation: '1k',
      memorySwappiness: 0,
      pidsLimit: 9,
      cpuShares: 512,
      cpuset: '0-1',
    };
    const mesh = await memoryMesh(
      withApp({
        ...limits,
        oomKillDisable: true,
        tty: false,
        runtime: 'nvidia',
        cgroup: 'host',
        deviceCgroupRules: ['c 1:* r'],
      }),
    );
    const options = runOptions({ name: 'docker', version: '26' }, mesh.shapes('ace', 'container')[0], {}).join(' ');
    for (const option of [
      'memory-swap=-1',
      'memory-reservation=1024',
      'memory-swappiness=0',
      'pids-limit=9',
      'cpu-shares=512',
      'cpuset-cpus=0-1',
      'oom-kill-disable=true',
      'runtime=nvidia',
      'cgroupns=host',
      'device-cgroup-rule=c 1:* r',
    ]) {
      expect(options).to.contain(`--${option}`);
    }
    expect(options).not.to.contain('--tty');
  });

  for (const [files, message] of [
    [withApp({ networkOf: 'vnp' }), '"vnp" is not a container of this module'],
    [withApp({ networkOf: 'app' }), 'has no network of its own'],
    [withApp({ networkOf: 'vpn', dns: ['192.0.2.1'] }), 'has no effect with `networkOf`'],
    [withApp({ networks: ['back'] }), '"back" is not a network of this module'],
    [withApp({}, { networks: { back: {} } }), 'has no container on it'],
    [withApp({ networks: ['media'] }, { networks: { media: { external: true } } }), 'does not join that team'],
    [
      withApp({ once: true }, { endpoints: { web: { container: 'app', port: 80 } } }),
      'runs once, and so serves nothing',
    ],
    [withApp({}, { endpoints: { web: { container: 'app', port: '90-80' } } }), '"90-80" is not a port'],
    [withApp({}, { endpoints: { web: { container: 'app', port: '80-90', route: 'web' } } }), 'needs one port'],
    [withApp({ labels: { 'mesh.role': 'x' } }), "is not a container's label"],
    [withApp({ memorySwap: '1g' }), 'counts memory and swap together'],
    [withApp({ health: 'nothing' }), 'health'],
    [withApp({ volumes: ['/a:/b:ro,cached'] }), 'is not a mount'],
  ]) {
    it(`are refused with: ${message}`, async () => {
      const problems = await (await memoryMesh(files)).problems();
      expect(problems.map((it) => it.message).join('\n')).to.contain(message);
    });
  }
});

describe('a host of the first release', () => {
  const profiles = { ace: { capability: undefined } };
  const shape = { id: 'container:aa', type: 'container', name: 'aa', role: 'a/a', image: 'app:1' };

  it('is sent no key that it does not know, and keeps the release that it has', async () => {
    const mesh = await memoryMesh(
      withApp({ singleton: true, labels: { a: 'b' }, data: { a: { path: '/a', owner: '1' } } }),
      { profiles },
    );
    const before = mesh.shapes('ace');
    for (const app of [{ once: true }, { pidsLimit: 9 }, { volumes: ['/a:/b:z'] }, { health: { retries: 2 } }]) {
      await mesh.save(withApp(app));
      expect(mesh.ready(instances, 'web.ace')).to.include({ reason: 'HostTooOld' });
    }
    expect(mesh.shapes('ace')).to.eql(before).and.to.have.length.above(2);
    expect(mesh.history.flatMap(({ shapes }) => shapes.flatMap((it) => unknownKey(it, 0) ?? []))).to.eql([]);
  });

  it('keeps its version of a shape that a controller asks too much of', () => {
    const claim = (more, digest) => [
      { owner: 'a', operation: { op: 'ensure', node: 'ace', digest, shape: { ...shape, ...more } } },
    ];
    const { shapes, owners } = merge(claim({}, 'old'), undefined, 0);
    const merged = merge(
      claim({ mounts: [{ source: '/a', target: '/b', selinux: 'z' }] }, 'new'),
      { declaration: { shapes }, owners },
      0,
    );
    expect([merged.shapes, merged.conflicts]).to.eql([
      shapes,
      [{ id: shape.id, digest: 'new', owner: 'a', unknownKey: 'mounts.selinux' }],
    ]);
  });

  it("is followed by one that refuses a later release's key", () => {
    expect(refusalOf(shape, { container: {} })).to.equal(undefined);
    const refusal = refusalOf({ ...shape, networks: [{ name: 'a', later: true }] }, { container: {} });
    expect(refusal).to.include({
      state: 'refused',
      message: 'this host knows no container with the field "networks.later"',
    });
  });
});
