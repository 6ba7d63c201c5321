import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { expect } from 'chai';
import { httpApi } from '../../../../runtime/protocol/api/client.ts';
import { contract } from '../../../../runtime/protocol/api/contract.ts';
import { dial } from '../../../../runtime/protocol/rpc/control.ts';
import { packStore } from '../../../../runtime/plane/store/upload.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { assigned, moduleOf, script } from '../../../support/modules.ts';
import { resource, startPlane } from '../../../support/plane.ts';
import { rejection } from '../../../support/rejection.ts';

describe('the routes that operate a mesh', function () {
  this.timeout(90_000);
  let plane;
  const api = httpApi(() => dial(plane.state, 'api'));
  /** Over the socket alone, and held to the schema of its answer. */
  const ask = async (key, input = {}) => {
    const answer = await api.call(key, input);
    expect(contract[key].output.parse(answer), key).to.eql(answer);
    return answer;
  };

  before(async () => {
    const env = { KEY: { generate: { bytes: 8 } } };
    const app = moduleOf('app', { env }, { 'jobs/report': script('echo "$1"; exit 4') });
    const nodes = { 'ace.yaml': resource('Node', 'ace'), 'bee.yaml': resource('Node', 'bee') };
    plane = await startPlane({ ...nodes, ...app, ...assigned('app') });
    await plane.join('ace');
    await Promise.all([plane.ready('assignment/app'), plane.cli('secret', 'set', 'mail', { input: 'hush' })]);
  });

  after(() => plane?.close());

  it('give a lesser role than admin only status, logs and jobs', () => {
    const roles = {
      'GET /v1/processes': 'viewer',
      'GET /v1/assignments/{assignment}/logs': 'operator',
      'GET /v1/assignments/{assignment}/log-sources': 'operator',
      'GET /v1/nodes/{node}/logs': 'operator',
      'POST /v1/assignments/{assignment}/run': 'operator',
    };
    const operating =
      /processes|logs|log-sources|run|call|exec|purge|value|variable|rotation|tokens|leave|rescue|doctor|diff|containers|compose/;
    for (const [key, { role }] of Object.entries(contract).filter(([key]) => operating.test(key)))
      expect(role, key).to.equal(roles[key] ?? 'admin');
  });

  it('answer with the data that their schemas describe', async () => {
    expect((await ask('GET /v1/processes')).items.map(({ name }) => name)).to.include('link');
    expect(await ask('POST /v1/nodes/{node}/tokens', { node: 'bee' })).to.include({ node: 'bee', link: plane.link });
    expect(await ask('GET /v1/nodes/{node}/setup', { node: 'ace' })).to.eql({ joined: true, failingPackages: [] });
    expect(await ask('GET /v1/secrets/{name}/value', { name: 'mail' })).to.eql({ value: 'hush' });
    const app = { assignment: 'app' };
    expect(await ask('GET /v1/assignments/{assignment}/rotation', app)).to.eql({ secret: 'KEY', mayBreakApp: true });
    const { items: sources } = await ask('GET /v1/assignments/{assignment}/log-sources', app);
    expect(sources).to.eql([{ node: 'ace', part: 'report' }]);
    const { items: results } = await ask('POST /v1/doctor');
    expect(results.map(({ node, status }) => `${node} ${status}`)).to.eql(['ace ok', 'bee failed']);

    let printed = '';
    const stdout = new Writable({ write: (chunk, _encoding, done) => ((printed += chunk), done()) });
    const ran = await api.duplex('POST /v1/assignments/{assignment}/run', { ...app, args: ['hello'] }, { stdout });
    expect([ran, printed]).to.eql([{ exitCode: 4 }, 'hello\n']);
  });

  it('say what an uploaded store would change, with no need to read its folder', async () => {
    const draft = scratch();
    cpSync(plane.store, draft, { recursive: true });
    writeFiles(draft, { 'cat.yaml': resource('Node', 'cat'), 'broken.yaml': 'a: [' });
    const stdin = packStore(draft);
    rmSync(draft, { recursive: true });
    const prediction = await api.duplex('POST /v1/diff', { folder: 'draft' }, { stdin });
    expect(contract['POST /v1/diff'].output.parse(prediction)).to.eql(prediction);
    expect(prediction.resources).to.eql([{ resource: 'node/cat', change: 'added' }]);
    expect(prediction.troubles.map(({ trouble }) => trouble.position?.file)).to.include('broken.yaml');
    const empty = await rejection(api.duplex('POST /v1/diff', { folder: 'draft' }, {}));
    expect(empty.message).to.include('cut short');
  });

  it('keep the cause, the way out and the exit code of what fails in a process of its own', async () => {
    const error = await rejection(api.call('POST /v1/doctor', { node: 'acd' }));
    expect(error).to.include({ message: 'There is no node acd.', exitCode: 1 });
    expect(error.fix).to.include('"ace"');
  });

  it('purge nothing that is in use, also for a caller that did not ask for the plan', async () => {
    const key = () => ask('GET /v1/assignments/{assignment}/variable', { assignment: 'app', name: 'KEY' });
    const before = await key();
    for (const id of ['app', 'unknown'])
      expect((await rejection(api.call('POST /v1/purgeable/{id}/purge', { id }))).exitCode).to.equal(1);
    expect(await key()).to.eql(before);
  });

  it('work in the command itself beside a control plane that has no API, as the first release has none', async () => {
    rmSync(join(plane.state, 'run/api.sock'));
    const [ran, secret, token, same] = await Promise.all([
      plane.cli('run', 'app/report', 'again', { reject: false }),
      plane.cli('secret', 'get', 'mail'),
      plane.token('bee'),
      plane.cli('diff', plane.store),
    ]);
    expect([ran.stdout, ran.exitCode, secret.stdout]).to.eql(['again', 4, 'hush']);
    expect(token).to.match(/^mesh1_/);
    expect(same.stderr).to.include('Nothing would change.');
  });
});
