import { expect } from 'chai';
import { backends } from '../../../resources/records/backend.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { app, assignment, node, onWebNodes, pointersIn, threeNodes } from '../routes/stores.ts';
import { answering, failed, KEY, running, stateful, stateOf, steps, versions } from './rollouts.ts';

describe('a rollout that fails', () => {
  it('never sends the broken container a request, goes back, and keeps its last lines', async () => {
    const mesh = await running();
    const before = pointersIn(mesh.declaration('ace'));
    mesh.answer = answering('2', { ...failed, facts: { ...failed.facts, address: '10.208.0.9' } });
    await mesh.save(app('web', { node: 'ace', version: '2' }));
    await mesh.restart();
    expect(steps(mesh)).to.eql(['1,2 > 1', '1 > 1']);
    expect(mesh.history.flatMap(pointersIn).filter((dial) => dial !== before[0])).to.eql([]);
    expect(mesh.ready(backends, KEY)).to.deep.include({
      status: 'False',
      reason: 'RolledBack',
      detail: ['no such table'],
    });
  });

  it('brings a container with data back, with no requests in between', async () => {
    const mesh = await running({ container: stateful });
    const before = mesh.shapes('ace');
    mesh.answer = answering('2', { state: 'applying', reason: 'Starting' });
    await mesh.save(app('web', { node: 'ace', container: stateful, version: '2' }));
    expect(pointersIn(mesh.declaration('ace'))).to.eql([]);
    mesh.answer = answering('2', failed);
    await mesh.settle();
    expect(mesh.shapes('ace')).to.eql(before);
  });

  it('stops at that instance, and is tried again on the next change', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    mesh.answer = answering('2', failed);
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    expect(steps(mesh, 'bee')).to.eql([]);
    expect(mesh.ready(backends, 'web.bee')).to.deep.include({
      reason: 'Halted',
      waitsFor: { type: 'backend', key: KEY },
    });
    await mesh.save(app('web', { ...onWebNodes, version: '3' }));
    expect([...versions(mesh), ...versions(mesh, 'bee')]).to.eql(['3', '3']);
  });

  it('is at rest again once the edit is undone, with nothing replaced', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    const before = [mesh.shapes('ace'), mesh.shapes('bee')];
    mesh.answer = answering('2', failed);
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    await mesh.save(app('web', onWebNodes));
    expect([KEY, 'web.bee'].map((key) => mesh.ready(backends, key).status)).to.eql(['True', 'True']);
    expect([mesh.shapes('ace'), mesh.shapes('bee')]).to.eql(before);
  });

  it('does not go back across a migration, which has the data to itself', async () => {
    const module = (version) => ({
      'db/module.yaml': resource('Module', 'db', {
        env: { VERSION: version },
        containers: { app: { image: 'busybox:1', ...stateful } },
      }),
    });
    const mesh = await memoryMesh({
      ...node('ace'),
      ...module('1'),
      ...assignment('web', { module: 'db', node: 'ace' }),
    });
    mesh.history.length = 0;
    mesh.answer = answering('2', failed);
    await mesh.save({ ...module('2'), 'db/migrations/001-tables': '#!/bin/sh\n' });
    expect(steps(mesh).slice(-2)).to.eql([' > 0', '2 > 0']);
    expect(mesh.ready(backends, KEY)).to.deep.include({ reason: 'FailedAfterMigration', detail: ['no such table'] });
  });

  it('leaves a first container to the host, and is running once that comes up', async () => {
    const mesh = await memoryMesh(
      { ...threeNodes, ...app('web', { node: 'ace' }) },
      { answer: answering('1', failed) },
    );
    expect([stateOf(mesh), ...versions(mesh), ...pointersIn(mesh.declaration('ace'))]).to.eql(['failed', '1']);
    mesh.answer = undefined;
    await mesh.settle();
    expect(stateOf(mesh)).to.equal('running');
  });
});
