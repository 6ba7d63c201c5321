import { expect } from 'chai';
import { imageAndCommand, mountOptions, portOptions, runOptions } from '../../../appliers/container/arguments.ts';
import { passEnvironment } from '../../../appliers/container/environment.ts';
import { checkNames, fingerprintOf } from '../../../appliers/container/identity.ts';
import { qualified } from '../../../appliers/container/image.ts';
import { countLayers } from '../../../appliers/container/images.ts';

describe("a container's arguments", () => {
  const [docker, podman] = [
    { name: 'docker', version: '20.10.24' },
    { name: 'podman', version: '4.9.3' },
  ];

  it('asks each runtime for limits and GPUs in its own terms', () => {
    const spec = { image: 'x', memory: 1024, cpus: 0.5, gpus: '2' };
    const limits = ['--memory=1024', '--cpus=0.5'];
    expect(runOptions(docker, spec, {})).to.include.members([...limits, '--gpus=2']);
    expect(runOptions(podman, spec, {})).to.include.members([...limits, '--device=nvidia.com/gpu=1']);
    expect(runOptions(podman, { gpus: 'all' }, {})).to.include('--device=nvidia.com/gpu=all');
  });

  it("gives each of Podman's addresses a hardware address that never changes, unless one is asked for", () => {
    const spec = { networks: [{ name: 'a' }, { name: 'b' }], macAddress: '02:00:00:00:00:07' };
    expect(runOptions(podman, spec, { a: '10.208.0.2', b: '10.208.4.17' })).to.include.members([
      '--network=a:ip=10.208.0.2,mac=02:00:00:00:00:07',
      '--network=b:ip=10.208.4.17,mac=02:42:0a:d0:04:11',
    ]);
  });

  it("labels the mesh's own folders under SELinux, and never the operator's", () => {
    const mounts = [
      { source: '/var/lib/mesh/data/db/files', target: '/data' },
      { source: '/home', target: '/home', readOnly: true },
    ];
    const [ours, theirs] = mountOptions(podman, mounts, false);
    expect(ours).to.equal('--mount=type=bind,source=/var/lib/mesh/data/db/files,target=/data');
    expect(mountOptions(podman, mounts, true)).to.eql([`${ours},relabel=shared`, theirs]);
    expect(mountOptions(docker, mounts, true)).to.eql(['--volume=/var/lib/mesh/data/db/files:/data:z', theirs]);
  });

  it('clears an entrypoint, and publishes on an IPv6 address', () => {
    expect(imageAndCommand('x', { entrypoint: [], command: ['-v'] })).to.eql(['--entrypoint=', '--', 'x', '-v']);
    const port = { address: '::1', port: 53, containerPort: 5353, protocol: 'udp' };
    expect(portOptions([port])).to.eql(['--publish=[::1]:53:5353/udp']);
  });

  it('refuses a variable that could only travel in argv or would steer the runtime, without showing it', () => {
    expect(() => passEnvironment({ LD_PRELOAD: { plain: 'a\nb' } })).to.throw(/^"LD_PRELOAD" is a secret of several/);
    expect(() => passEnvironment({ 'A*': 'x' })).to.throw('not a name');
    expect(() => passEnvironment({ A: 'x\0' })).to.throw('NUL');
  });

  it('refuses names that would be read as options', () => {
    expect(() => checkNames({ image: '--privileged' })).to.throw('not a name');
    expect(() => checkNames({ image: 'x', networks: [{ name: 'a', aliases: ['b,ip=1'] }] })).to.throw('not a name');
  });

  it('is made again for a change of its own only', () => {
    const shape = { id: 'container:a', digest: '1', name: 'a', image: 'x' };
    const same = { ...shape, digest: '2', needs: [{ id: 'b' }], health: { tcp: 1 }, auth: { username: 'me' } };
    expect(fingerprintOf(same)).to.equal(fingerprintOf(shape));
    expect(fingerprintOf({ ...shape, env: { A: '' } })).not.to.equal(fingerprintOf(shape));
  });

  it('takes a short name to mean Docker Hub', () => {
    expect(['nginx:1.27', 'me/app'].map(qualified)).to.eql(['docker.io/library/nginx:1.27', 'docker.io/me/app']);
    const whole = ['ghcr.io/me/app', 'localhost/app', 'hub:5000/app', `sha256:${'0'.repeat(64)}`];
    expect(whole.map(qualified)).to.eql(whole);
  });

  it('counts the layers of a pull', () => {
    const layers = new Map();
    const lines = ['1: Pulling from x', 'aaaaaaaaaaaa: Pulling fs layer', 'bbbbbbbbbbbb: Already exists'];
    expect(lines.map((line) => countLayers(layers, line))).to.eql(['', ': 1 layer', ': 1 of 2 layers']);
  });
});
