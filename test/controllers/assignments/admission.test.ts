import { expect } from 'chai';
import { instances, placements } from '../../../resources/records/instance.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const node = (name, spec = {}, labels = undefined) => ({
  [`nodes/${name}.yaml`]: resource('Node', name, spec, labels),
});
const assign = (name, spec) => ({ [`assignments/${name}.yaml`]: resource('Assignment', name, spec) });
const module = (name, spec = {}) => ({ [`modules/${name}/module.yaml`]: resource('Module', name, spec) });
const web = {
  env: { GREETING: 'hello' },
  containers: { app: { image: 'busybox' } },
  endpoints: { ssh: { container: 'app', port: 22 } },
};
const partial = { root: '/tmp/root', shapes: ['file', 'directory', 'action'], runtime: undefined };
const publish = (port) => ({ module: 'web', node: 'ace', endpoints: { ssh: { reach: 'public', port } } });

describe('admission', () => {
  const refusals = [
    ['an unknown module', { module: 'wbe' }, 'UnknownModule', 'Did you mean "web"?'],
    ['an unknown node', { node: 'acee' }, 'UnknownNode', 'Did you mean "ace"?'],
    ['an unknown selection', { selection: 'gpu' }, 'UnknownSelection', 'Remove `selection`'],
    ['an undeclared variable', { env: { GRETING: 'x' } }, 'UndeclaredVariable', 'Did you mean "GREETING"?'],
    ['an undeclared endpoint', { endpoints: { http: { reach: 'public' } } }, 'UndeclaredEndpoint', 'It has: ssh'],
    ['a seat that the module does not claim', { holds: ['mesh-store'] }, 'UnclaimedSeat', '`claims`'],
    [
      'suspending what would go on running',
      { module: 'nftables', holds: ['mesh-filter'], suspend: true },
      'HoldsSeat',
      '`holds`',
    ],
    ['a port without a reach', { endpoints: { ssh: { port: 2222 } } }, 'NoReach', 'Add `reach'],
    ['a reach that nothing enforces', { endpoints: { ssh: { reach: 'mesh' } } }, 'NoFilter', 'nftables'],
  ];
  for (const [what, change, reason, fix] of refusals) {
    it(`refuses ${what}, with its position, and nothing else`, async () => {
      const good = { module: 'web', node: 'ace' };
      const mesh = await memoryMesh({
        ...node('ace'),
        ...module('web', web),
        ...assign('good', good),
        ...assign('bad', { ...good, ...change }),
      });
      const [problem, ...others] = await mesh.problems();
      expect(others).to.deep.equal([]);
      expect(problem).to.include({ file: 'assignments/bad.yaml', name: 'bad' });
      expect(problem.line).to.be.above(6);
      expect(problem.fix).to.include(fix);
      expect(mesh.ready(instances, `bad.${change.node ?? 'ace'}`).reason).to.equal(reason);
      expect(mesh.record(instances, 'good.ace').state).to.equal('admitted');
    });
  }

  it('keeps the last admitted version running through a refused edit', async () => {
    const mesh = await memoryMesh({
      ...node('ace'),
      ...module('web', web),
      ...assign('web', { module: 'web', node: 'ace' }),
    });
    const before = mesh.declaration('ace');
    expect(mesh.shapes('ace', 'container')).to.have.length(1);
    await mesh.save(assign('web', { module: 'web', node: 'ace', env: { NOPE: '1' } }));
    expect(mesh.record(instances, 'web.ace').state).to.equal('refused');
    await mesh.save({ 'modules/web': null });
    expect(mesh.ready(instances, 'web.ace').reason).to.equal('UnknownModule');
    expect(mesh.declaration('ace')).to.deep.equal(before);
  });

  it('reports what is wrong with an assignment that selects no node', async () => {
    const mesh = await memoryMesh({
      ...module('web', web),
      ...assign('web', { module: 'web', nodes: 'all', env: { NOPE: '1' } }),
    });
    expect(mesh.ready(placements, 'web').reason).to.equal('UndeclaredVariable');
  });

  it('follows labels, and passes over a node that lacks a shape', async () => {
    const role = { role: 'web' };
    const files = { ...node('ace', {}, role), ...node('pi', {}, role), ...node('db'), ...module('web', web) };
    const mesh = await memoryMesh(
      { ...files, ...assign('web', { module: 'web', nodes: { matchLabels: role } }) },
      { profiles: { pi: partial } },
    );
    expect(mesh.state.list(instances).map(({ key, state }) => [key, state])).to.deep.equal([
      ['web.ace', 'admitted'],
      ['web.pi', 'passed'],
    ]);
    await mesh.save({ ...node('db', {}, role), ...node('ace') });
    expect(mesh.state.keys(instances)).to.deep.equal(['web.db', 'web.pi']);
    expect(mesh.shapes('ace', 'container')).to.deep.equal([]);
  });

  it('refuses up front what a node lacks, and never evicts when its profile changes', async () => {
    const needy = { ...web, needs: { memory: '1Gi', arch: ['x86_64'] } };
    const profiles = { ace: { arch: 'x86_64' }, small: { memory: 2 ** 29 }, arm: { arch: 'aarch64' }, pi: partial };
    const each = Object.keys(profiles).map((name) => ({
      ...node(name),
      ...assign(`on-${name}`, { module: 'web', node: name }),
    }));
    const mesh = await memoryMesh(Object.assign(module('web', needy), ...each), { profiles });
    const reasons = Object.keys(profiles).map((name) => mesh.ready(instances, `on-${name}.${name}`).reason);
    expect(reasons).to.deep.equal(['Admitted', 'NotEnoughMemory', 'WrongArchitecture', 'MissingShape']);
    await mesh.link('ace', { memory: 1, runtime: undefined });
    expect(mesh.record(instances, 'on-ace.ace').state).to.equal('admitted');
    expect(mesh.shapes('ace', 'container')).to.have.length(1);
  });

  it('refuses the newcomer to a port, and lets two assignments swap theirs', async () => {
    const mesh = await memoryMesh({ ...node('ace'), ...module('web', web), ...assign('zed', publish(2222)) });
    await mesh.save(assign('abe', publish(2222)));
    expect(mesh.ready(instances, 'abe.ace').message).to.include('zed has it');
    await mesh.save(assign('abe', publish(2223)));
    await mesh.save({ ...assign('abe', publish(2222)), ...assign('zed', publish(2223)) });
    expect(
      ['abe.ace', 'zed.ace'].map((key) => mesh.value(instances, key).admitted.endpoints.ssh.machinePort),
    ).to.deep.equal([2222, 2223]);
  });

  it('refuses the newcomer to a path, unless both want the same file', async () => {
    const motd = (name, text) => ({
      ...module(name),
      [`modules/${name}/files/etc/motd`]: text,
      ...assign(name, { module: name, node: 'ace' }),
    });
    const mesh = await memoryMesh({ ...node('ace'), ...motd('zed', 'one') });
    await mesh.save({ ...motd('abe', 'two'), ...motd('same', 'one') });
    expect(mesh.ready(instances, 'abe.ace').reason).to.equal('PathTaken');
    expect(mesh.record(instances, 'same.ace').state).to.equal('admitted');
    await mesh.save({ 'assignments/zed.yaml': null });
    expect(mesh.text(mesh.shape('ace', 'file:/etc/motd').content)).to.equal('one');
    expect(mesh.history.flatMap(({ removals }) => removals.map(({ id }) => id))).not.to.include('file:/etc/motd');
  });

  it('names a cycle of dependencies, and one that is not assigned', async () => {
    const modules = { ...module('aa', { dependsOn: ['bb'] }), ...module('bb', { dependsOn: ['aa'] }) };
    const mesh = await memoryMesh({ ...node('ace'), ...modules, ...assign('aa', { module: 'aa', node: 'ace' }) });
    expect(mesh.ready(instances, 'aa.ace').message).to.include('aa -> bb -> aa');
    await mesh.save(module('bb'));
    expect(mesh.ready(instances, 'aa.ace').reason).to.equal('MissingDependency');
    await mesh.save(assign('base', { module: 'bb', node: 'ace' }));
    expect(mesh.value(instances, 'aa.ace').admitted.dependsOn).to.deep.equal(['base.ace']);
  });

  it('holds what would take a port, or bring the filter, on an adopted node until it is taken', async () => {
    const busy = {
      busy: ['nginx listens on 2222'],
      listening: [{ port: 2222, protocol: 'tcp', address: '0.0.0.0', process: 'nginx', ours: false }],
    };
    const assigned = {
      ...assign('web', publish(2222)),
      ...assign('nftables', { module: 'nftables', node: 'ace', holds: ['mesh-filter'] }),
    };
    const mesh = await memoryMesh({ ...node('ace'), ...module('web', web), ...assigned }, { profiles: { ace: busy } });
    const states = () => ['web.ace', 'nftables.ace'].map((key) => mesh.record(instances, key).state);
    expect(states()).to.deep.equal(['held', 'held']);
    expect(mesh.ready(instances, 'web.ace').message).to.include('from nginx');
    expect(mesh.shapes('ace', 'container')).to.deep.equal([]);
    await mesh.save(node('ace', { taken: ['web'] }));
    expect(states()).to.deep.equal(['admitted', 'held']);
    await mesh.save(node('ace', { takeOver: ['nftables'], taken: ['web'] }));
    expect(states()).to.deep.equal(['admitted', 'admitted']);
  });
});
