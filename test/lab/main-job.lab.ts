import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';

const head = (kind, name) => `apiVersion: mesh/v1\nkind: ${kind}\nmetadata: {name: ${name}}\n`;
const module = `${head('Module', 'web')}spec:
  env: {GREETING: default}
  containers:
    app:
      image: busybox:1
      init: true
      command: [sh, -c, 'echo "$GREETING" >/var/www/index.html && exec httpd -f -h /var/www']
      health: {http: /, port: 80}
  endpoints:
    http: {container: app, port: 80}
`;
const assignment = (env) => `${head('Assignment', 'web')}spec:
  module: web
  node: ace
  env: {${env}}
  endpoints:
    http: {reach: public, port: 8080}
`;

describe('the main job', () => {
  let lab, ace, mesh, byHand;
  const out = async (command) => (await ace.run(command)).stdout.trim();
  const page = async () =>
    (await mesh.machine.run(['curl', '-fsS', '-m', '5', `http://${ace.address}:8080/`])).stdout.trim();
  const life = (ids) => out(`docker inspect -f '{{.Id}} {{.State.Running}} {{.State.StartedAt}}' ${ids}`);
  const ours = () => out('docker ps -aq --filter label=mesh.mesh');
  const said = async (...words) => (await mesh.cli('describe', ...words, { reject: false })).stdout;

  before(async () => {
    lab = await openLab('main-job');
    ace = await lab.boot('ace', { runtime: 'docker' });
    await ace.loadImage('busybox');
    await ace.run('docker run -d --init --name by-hand busybox:1 sleep 100000');
    byHand = await life('by-hand');
    mesh = await startMesh(lab, {
      packed: false,
      store: { 'ace.yaml': head('Node', 'ace'), 'web/module.yaml': module },
    });
    await mesh.join(ace);
  });

  after(() => lab?.close());

  it('starts a container that answers when an Assignment is saved', async () => {
    await mesh.save({ 'web.yaml': assignment('GREETING: one') });
    await mesh.ready();
    expect(await page()).to.equal('one');
    expect((await mesh.get('assignment', 'web')).status.conditions[0]).to.include({
      type: 'Ready',
      status: 'True',
      observedGeneration: 1,
    });
  });

  it('replaces it when one variable changes', async () => {
    const before = await ours();
    await mesh.save({ 'web.yaml': assignment('GREETING: two') });
    await mesh.ready('assignment/web');
    expect(await page()).to.equal('two');
    expect((await ours()).split('\n'))
      .to.have.length(1)
      .and.not.to.include(before);
  });

  it('keeps the last good version running through a bad edit, and says where it is bad', async () => {
    const before = await life(await ours());
    for (const [text, where] of [
      [assignment('GREETING: [half'), /web\.yaml:\d+:\d+/],
      [assignment('GRETING: x'), /web\.yaml:7:\d+/],
    ]) {
      await mesh.save({ 'web.yaml': text });
      expect((await mesh.cli('wait', 'assignment/web', { reject: false })).exitCode).to.equal(1);
      expect(await said('assignment', 'web')).to.match(where);
      expect(await page()).to.equal('two');
    }
    await mesh.save({ 'web.yaml': assignment('GREETING: two') });
    await mesh.ready();
    expect(await life(await ours())).to.equal(before);
  });

  it('restarts a killed process alone, and changes nothing on the machine', async () => {
    const processes = async () => JSON.parse((await mesh.cli('ps', '-o', 'json')).stdout);
    const machine = async () => [
      await life(await ours()),
      await out('stat -c "%i %y" /etc/hosts /var/lib/mesh/host/desired.json'),
    ];
    const before = await machine();
    for (const { name } of await processes()) {
      const standing = await processes();
      const victim = standing.find((it) => it.name === name);
      await mesh.machine.run(['kill', '-9', String(victim.pid)]);
      await eventually(async () => {
        const now = await processes();
        expect(now.find((it) => it.name === name)).to.include({ state: 'running', restarts: victim.restarts + 1 });
        expect(now.filter((it) => it.name !== name)).to.deep.equal(standing.filter((it) => it !== victim));
      });
    }
    await mesh.ready();
    expect(await machine()).to.deep.equal(before);
  });

  it('says that a node is disconnected, and catches it up when it is back', async () => {
    await ace.run('systemctl stop mesh-host');
    await mesh.save({ 'web.yaml': assignment('GREETING: three') });
    await eventually(async () => expect(await said('assignment', 'web')).to.include('disconnected since'));
    expect(await page()).to.equal('two');
    await ace.run('systemctl start mesh-host');
    await mesh.ready();
    expect(await page()).to.equal('three');
  });

  it('removes it when the file is deleted, and never touches a container that was started by hand', async () => {
    await mesh.save({ 'web.yaml': null });
    await mesh.deleted('assignment/web');
    expect(await ours()).to.equal('');
    expect(await out('docker network ls -q --filter label=mesh.mesh')).to.equal('');
    expect((await mesh.cli('describe', 'assignment', 'web', { reject: false })).exitCode).to.equal(1);
    expect(await life('by-hand')).to.equal(byHand);
  });
});
