import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { httpApi } from '../../../../runtime/protocol/api/client.ts';
import { contract } from '../../../../runtime/protocol/api/contract.ts';
import { statusRoutes } from '../../../../runtime/protocol/api/routes/status.ts';
import { dial } from '../../../../runtime/protocol/rpc/control.ts';
import { eventually } from '../../../support/eventually.ts';
import { assigned, moduleOf, script } from '../../../support/modules.ts';
import { validatorOf } from '../../../support/openapi.ts';
import { resource, startPlane } from '../../../support/plane.ts';

const flag = (name, node = 'ace') => ({ [`${name}.yaml`]: resource('Assignment', name, { module: {}, node }) });

describe('the routes that tell the status', function () {
  this.timeout(90_000);
  let plane, document;
  const api = httpApi(() => dial(plane.state, 'api'));
  const asked = new Set();
  /** The document describes the answer, and the answer has no field that the contract lacks. */
  const checked = (key, answer) => {
    asked.add(key);
    validatorOf(document, key).parse(answer);
    expect(contract[key].output.parse(answer), key).to.eql(answer);
    return answer;
  };
  const ask = async (key, input = {}) => checked(key, await api.call(key, input));
  const watchUntil = async (type, input) => {
    for await (const item of api.stream('GET /v1/watch', input))
      if (checked('GET /v1/watch', item).type === type) return item;
  };

  before(async () => {
    const app = moduleOf('app', {}, { 'jobs/report': script('true'), 'files/etc/motd': 'hello' });
    const nodes = { 'ace.yaml': resource('Node', 'ace'), 'bee.yaml': resource('Node', 'bee') };
    const typo = { 'typo.yaml': resource('Assignment', 'typo', { module: 'app', nod: 'ace' }) };
    plane = await startPlane({ ...nodes, ...app, ...assigned('app'), ...flag('far', 'bee') });
    await plane.join('ace');
    await plane.ready('assignment/app');
    plane.save({ ...typo, 'mesh.yaml': resource('Mesh', 'home', { suffix: 'lan' }) });
    document = JSON.parse((await plane.cli('schema', '--api')).stdout);
  });
  after(() => plane?.close());

  it('answer as the document says', async () => {
    const all = { subject: ['meshes,nodes,modules,assignments,instances,seats,routes'] };
    const [hold] = (await ask('GET /v1/holds')).items;
    expect(await ask('GET /v1/openapi.json')).to.eql(document);
    expect(await ask('GET /v1/version')).to.include({ api: 'v1', role: 'admin', release: document.info.version });
    expect(await ask('GET /v1/plane')).to.include({ running: true });
    expect((await ask('GET /v1/overview')).faults.total).to.be.above(1);
    for (const key of ['GET /v1/resources', 'GET /v1/manifests', 'GET /v1/descriptions'])
      expect((await ask(key, all)).items.map(({ kind }) => kind)).to.include.members(['Node', 'Instance']);
    expect((await ask('GET /v1/events', { limit: 3 })).items).to.have.length(3);
    expect((await ask('GET /v1/graph')).graph.boxes.map(({ id }) => id)).to.include('app.ace');
    expect(await ask('GET /v1/names', { kind: 'Node' })).to.eql({ names: ['ace', 'bee'] });
    expect(await ask('GET /v1/action-names', { sort: 'jobs' })).to.eql({ names: ['app/report'] });
    expect((await ask('GET /v1/records', { type: 'install' })).items.map(({ key }) => key)).to.include('app.ace');
    expect(JSON.stringify(await ask('GET /v1/declaration', { node: 'ace' }))).to.include('"content":"hello"');

    const nodes = { subject: ['nodes'] };
    expect((await watchUntil('changes', { topic: 'resources', ...nodes })).rows).to.have.length(2);
    expect((await watchUntil('changes', { topic: 'manifests', ...nodes })).manifests).to.have.length(2);
    expect((await watchUntil('events', { topic: 'events', limit: 2 })).items).to.have.length(2);
    expect((await watchUntil('overview', { topic: 'overview' })).overview.well).to.equal(false);
    expect((await watchUntil('progress', { topic: 'ready', subject: ['node/bee'] })).findings.total).to.equal(1);
    expect((await watchUntil('verdict', { topic: 'ready' })).verdict.blocked).to.equal(true);

    await ask('POST /v1/holds/{id}/confirm', { id: hold.id });
    expect([...asked]).to.include.members(Object.keys(statusRoutes));
  });

  it('answer curl, and refuse with a status and an error that the document describes', async () => {
    const curl = async (path) => {
      const socket = ['--unix-socket', join(plane.state, 'run/api.sock')];
      const { stdout } = await execa('curl', ['-s', '-w', '\n%{http_code}', ...socket, `http://mesh/v1/${path}`]);
      const [body, status] = stdout.split('\n').map((line) => JSON.parse(line));
      if (status !== 200) validatorOf(document, 'GET /v1/resources', 'default').parse(body);
      return [status, body.error?.code ?? body.items.map(({ name }) => name).join()];
    };
    const paths = ['resources?subject=nodes', 'resources?subject=node/no', 'overview?limit=x', 'nothing'];
    expect(await Promise.all(paths.map(curl))).to.eql([
      [200, 'ace,bee'],
      [404, 'NOT_FOUND'],
      [400, 'BAD_INPUT'],
      [404, 'NO_ROUTE'],
    ]);
  });

  it('keep wait, get --watch and events --watch going through a restart, and repeat nothing', async () => {
    const waiting = plane.spawn('wait', 'assignment/far', '--timeout', '80s');
    const rows = plane.spawn('get', 'modules', '--watch', '-o', 'name');
    const events = plane.spawn('events', '--watch', '-o', 'json');
    await eventually(() => expect(waiting.log).to.include('bee has not joined'));
    await eventually(() => expect(rows.log + events.log).to.match(/module\/app[^]*app is admitted/));
    await plane.stop();
    plane.save({ ...flag('later'), ...moduleOf('extra', {}) });
    await plane.start();
    await plane.join('bee');
    expect(await waiting.ended, waiting.log).to.include({ exitCode: 0 });
    await eventually(() => expect(rows.log + events.log).to.match(/module\/extra[^]*later is admitted/));
    await Promise.all([rows.stop(), events.stop()]);
    const lines = events.log.trim().split('\n');
    expect([...new Set(lines)]).to.eql(lines);
    expect(rows.log.match(/^module\/app$/gm)).to.have.length(1);
  });

  it('are answered by the command itself beside a control plane that has no API', async () => {
    const commands = [['get', 'modules', '-o', 'json'], ['wait', 'app'], ['render', 'ace'], ['graph'], ['confirm']];
    const outputs = () => Promise.all(commands.map(async (words) => (await plane.cli(...words)).stdout));
    await plane.ready('assignment/app', 'assignment/far', 'assignment/later');
    const served = await outputs();
    rmSync(join(plane.state, 'run/api.sock'));
    expect(await outputs()).to.eql(served);
  });
});
