import { expect } from 'chai';
import { openProject } from '../../../../runtime/cli/import/compose/source.ts';
import { scratch } from '../../../support/folder.ts';

function container(service, { Config = {}, labels = {}, ...rest } = {}, survey = {}) {
  const Labels = { 'com.docker.compose.service': service, ...labels };
  const State = { Status: 'running' };
  return {
    inspected: {
      container: {
        ...{ Id: service, Name: `/wiki-${service}-1`, Image: `sha256:${'1'.repeat(64)}`, State, HostConfig: {} },
        ...{ Config: { Image: 'wiki:1', Labels, ...Config }, NetworkSettings: {}, ...rest },
      },
      image: { RepoTags: ['wiki:1'], Config: { Env: ['LANG=C'] } },
    },
    survey: { runtime: 'docker' as const, mountedOnDemand: [], written: [], ...survey },
  };
}

async function planned(web, ...running) {
  const folder = scratch({ 'compose.yaml': JSON.stringify({ services: { web: { image: 'wiki:1', ...web } } }) });
  const draft = await openProject([folder], { node: 'ace', out: scratch() }, {}).draft({}, running);
  return { ...draft, blocks: draft.notes.of('blocks').map(({ message }) => message) };
}

const mount = (Type, Source, Destination, RW = true) => ({ Type, Source, Destination, RW });

describe('planning to take over a project', () => {
  it('uses all that the containers have mounted in place, whether the file has it or not', async () => {
    const Mounts = [
      mount('volume', '/volumes/rows', '/a'),
      mount('volume', '/volumes/rows', '/b', false),
      mount('bind', '/home/me/pages', '/c'),
      mount('bind', '/srv/wiki/x.db', '/d'),
      mount('volume', '/volumes/f00', '/e'),
    ];
    const volumes = ['rows:/a', 'rows:/b:ro', '~/pages:/c', './x.db:/d'];
    const { services, hostPaths, blocks } = await planned(
      { volumes },
      container('web', { Mounts }, { files: ['/srv/wiki/x.db'] }),
    );
    expect(hostPaths).to.deep.equal({
      rows: { hostPath: '/volumes/rows' },
      pages: { hostPath: '/home/me/pages' },
      'web-e': { hostPath: '/volumes/f00' },
    });
    expect(services[0].spec.volumes).to.deep.equal(['/volumes/rows:/b:ro', '/srv/wiki/x.db:/d']);
    expect(blocks).to.deep.equal([]);
  });

  it('stays on the image that runs', async () => {
    expect((await planned({ image: 'wiki:2' }, container('web'))).services[0].spec.image).to.equal('wiki:1');
  });

  it('objects where the file is not what runs', async () => {
    const Config = { Env: ['LANG=C', 'A=1', 'B=2', 'C=3'] };
    expect(
      (await planned({ environment: { A: 1, B: 0 }, volumes: ['rows:/rows'] }, container('web', { Config }))).blocks,
    ).to.have.members([
      'web: it runs with C, which it would lose',
      'web: it runs with another value of B',
      'web.volumes: the container on the node has nothing mounted at /rows',
    ]);
    expect(
      (await planned({}, container('web', { labels: { 'com.docker.compose.oneoff': 'True' } }))).blocks,
    ).to.have.members([
      'services: wiki-web-1 runs in the project, and is not imported',
      'web: ace has no container of web, so its data is not known',
    ]);
  });
});
