import { expect } from 'chai';
import { checkFolder } from '../../../../runtime/cli/install/checks.ts';
import { environmentOf, planOf } from '../../../../runtime/cli/install/plan.ts';
import { completeStore } from '../../../../runtime/cli/install/store.ts';
import { loadStore } from '../../../../runtime/plane/store/load.ts';
import { scratch } from '../../../support/folder.ts';
import { resource } from '../../../support/memory-mesh.ts';

const asked = { node: 'first', endpoint: '2001:db8::1', listen: ':8443', singleProcess: true };

async function written(files = {}) {
  const store = scratch(files);
  const location = { store, state: '/srv/a "state" of $mine' };
  const plan = planOf(asked, loadStore(store).resources);
  const env = environmentOf(plan, location);
  await completeStore(store, plan, env);
  return { location, env, ...loadStore(store) };
}

describe('planning a first node', () => {
  it('writes a valid store, from which a second run with no options plans the same', async () => {
    const { location, env, resources, problems } = await written();
    expect(problems).to.deep.equal([]);
    const again = planOf({}, resources);
    expect(again).to.include({ ...asked, link: 'https://[2001:db8::1]:8443', hasHub: true });
    expect(environmentOf(again, location)).to.deep.equal(env);
    expect(await completeStore(location.store, again, env)).to.deep.equal([]);
  });

  it('makes no second hub', async () => {
    const { resources } = await written({ 'other.yaml': resource('Node', 'other', {}, { hub: 'true' }) });
    expect(resources.filter(({ labels }) => labels.hub).map(({ name }) => name)).to.deep.equal(['other']);
  });

  it('refuses an option that the store contradicts', async () => {
    const { resources } = await written();
    expect(() => planOf({ listen: ':7443' }, resources)).to.throw('--listen differs from what control-plane.yaml');
    expect(() => planOf({ node: 'second' }, resources)).to.throw('--node differs');
    expect(() => planOf({ endpoint: '192.0.2.1' }, resources)).to.throw('--endpoint differs');
  });

  it("refuses a store that was written for another machine's paths", async () => {
    const { location, resources } = await written();
    expect(() => environmentOf(planOf({}, resources), { ...location, state: '/elsewhere' })).to.throw('other paths');
  });

  it('asks for a link where tokens would otherwise name another address than the endpoint', () => {
    const planned = (spec) =>
      planOf(asked, loadStore(scratch({ 'mesh.yaml': resource('Mesh', 'home', spec) })).resources);
    expect(() => planned({})).to.throw('The Mesh has no `link`');
    expect(planned({ link: 'https://hub.example.org:8443' }).link).to.equal('https://hub.example.org:8443');
  });

  it('refuses a folder that holds other things, or that a boot may empty', () => {
    for (const store of ['/', '/home/ann', '/srv'])
      expect(() => checkFolder(store), store).to.throw('read as resources');
    expect(() => checkFolder('/tmp/mesh')).to.throw('a boot may empty it');
    for (const store of ['/srv/mesh', '/home/ann/mesh', '/tmpl'])
      expect(() => checkFolder(store), store).not.to.throw();
  });

  it('refuses a name, an endpoint or a port that cannot work', () => {
    expect(() => planOf({ ...asked, node: 'My_Hub' }, [])).to.throw('cannot name a node');
    expect(() => planOf({ ...asked, listen: ':0' }, [])).to.throw('a port that stays');
    for (const endpoint of ['https://hub.example.org', 'hub.example.org:7443', 'a b']) {
      expect(() => planOf({ ...asked, endpoint }, []), endpoint).to.throw('neither an address nor a name');
    }
  });
});
