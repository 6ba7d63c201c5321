import { expect } from 'chai';
import { planContainer } from '../../../../runtime/cli/import/container/plan.ts';
import { Destination } from '../../../../runtime/cli/import/destination.ts';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';

const base = { Env: ['PATH=/bin', 'LANG=C'], Cmd: ['serve'], Entrypoint: ['/start'], User: 'app' };

async function planned({ Config = {}, HostConfig = {}, ...rest } = {}, survey = {}) {
  const container = {
    Id: 'abcdef012345'.padEnd(64, '0'),
    Name: '/wiki',
    Image: `sha256:${'1'.repeat(64)}`,
    State: { Status: 'running' },
    Config: { ...base, Image: 'wiki', Hostname: 'abcdef012345', ...Config },
    HostConfig: { ShmSize: 2 ** 26, IpcMode: 'private', Runtime: 'runc', ...HostConfig },
    NetworkSettings: { Networks: { bridge: {} } },
    ...rest,
  };
  const inspected = { container, image: { RepoTags: ['wiki:latest'], Config: base } };
  const destination = await Destination.open({ out: scratch() }, 'ace');
  return planContainer('wiki', destination, inspected, {
    runtime: 'docker',
    mountedOnDemand: [],
    written: [],
    ...survey,
  });
}

describe('planning to take over a container', () => {
  it('leaves out what its image sets, and expands nothing', async () => {
    const { services, env, notes } = await planned({ Config: { Env: ['PATH=/bin', 'LANG=de', 'A=${B} $$'] } });
    expect(services[0].spec).to.deep.equal({ image: 'wiki' });
    expect(env).to.deep.equal({ A: '${B} $$', LANG: 'de' });
    expect(String(notes)).to.equal('');
  });

  it('keeps an entrypoint that was replaced or emptied, with its command', async () => {
    expect((await planned({ Config: { Entrypoint: ['sh'] } })).services[0].spec).to.deep.include({
      entrypoint: ['sh'],
      command: ['serve'],
    });
    expect((await planned({ Config: { Entrypoint: null } })).services[0].spec).to.deep.include({
      entrypoint: [],
      command: ['serve'],
    });
  });

  it('uses volumes and binds in place, and keeps a port that the runtime picked', async () => {
    const { services, hostPaths, bindings } = await planned({
      Mounts: [
        { Type: 'volume', Name: 'f'.repeat(64), Source: '/volumes/f/_data', Destination: '/var/pages', RW: true },
        { Type: 'bind', Source: '/etc/wiki.conf', Destination: '/conf', RW: false },
      ],
      NetworkSettings: {
        Ports: { '80/tcp': ['0.0.0.0', '::'].map((HostIp) => ({ HostIp, HostPort: '32768' })), '81/tcp': null },
      },
    });
    expect(services[0].spec.volumes).to.deep.equal(['/etc/wiki.conf:/conf:ro']);
    expect(hostPaths).to.deep.equal({ 'var-pages': { hostPath: '/volumes/f/_data' } });
    expect(bindings).to.deep.equal({ wiki: { reach: 'public', port: 32768 } });
  });

  it('pins an image whose tag has moved on', async () => {
    expect((await planned({ Config: { Image: 'wiki:old' } })).services[0].spec.image).to.equal(
      `sha256:${'1'.repeat(64)}`,
    );
  });

  it('objects where the old container could not be kept stopped, or brought back', async () => {
    const objections = async (...args) =>
      (await planned(...args)).notes
        .of('blocks')
        .map(({ message }) => message)
        .join();
    expect(await objections({ HostConfig: { AutoRemove: true } })).to.include('--rm');
    expect(await objections({ Config: { Labels: { PODMAN_SYSTEMD_UNIT: 'wiki.service' } } })).to.include(
      'wiki.service',
    );
    expect(await objections({}, { mountedOnDemand: ['nas'] })).to.include('volume nas');
    expect((await rejection(planned({ Config: { Labels: { 'mesh.mesh': 'x' } } }))).message).to.include(
      'run by a mesh already',
    );
  });
});
