import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { scratch } from '../support/folder.ts';
import { resource } from '../support/plane.ts';
import { openLab } from './lab.ts';
import { Mesh, startMesh } from './mesh.ts';

const script = 'echo "$GREETING $PASSWORD" >/var/www/index.html && exec httpd -f -h /var/www';
const web = (greeting) =>
  resource('Assignment', 'web', {
    node: 'ace',
    module: {
      env: { GREETING: greeting, PASSWORD: { generate: { bytes: 16 } } },
      containers: {
        app: { image: 'busybox:1', init: true, command: ['sh', '-c', script], health: { http: '/', port: 80 } },
      },
    },
  });
const store = {
  'mesh.yaml': resource('Mesh', 'home', { link: 'https://control.example.org:7443' }),
  'ace.yaml': resource('Node', 'ace'),
  'web.yaml': web('Hello'),
};

describe("after the control plane's machine is destroyed", () => {
  let lab, ace, mesh, running, page;
  const containers = async () =>
    (await ace.run("docker inspect --format '{{.Id}} {{.State.StartedAt}} {{.State.Pid}}' $(docker ps --all --quiet)"))
      .stdout;
  const served = async () => (await ace.run('docker exec $(docker ps --quiet) cat /var/www/index.html')).stdout;
  const pointNameAt = async ({ address }) =>
    ace.write(
      '/etc/hosts',
      `${address} control.example.org\n${(await ace.read('/etc/hosts')).replace(/.* control\.example\.org\n/, '')}`,
    );

  before(async () => {
    lab = await openLab('restore');
    const [first, second, node] = await Promise.all([
      lab.boot('first'),
      lab.boot('second'),
      lab.boot('ace', { runtime: 'docker' }),
    ]);
    ace = node;
    await Promise.all([ace.loadImage('busybox'), pointNameAt(first)]);
    const lost = await startMesh(lab, { store, on: first });
    await lost.join(ace, { foreground: true });
    await lost.ready();
    [running, page] = [await containers(), await served()];

    const backup = join(scratch(), 'mesh.backup');
    await lost.cli('backup', '/srv/mesh.backup');
    const key = (await lost.cli('recovery-key')).stdout;
    copyFileSync(join(first.root, '/srv/mesh.backup'), backup);
    // Killed first, so that the host need not sit out three silent heartbeats before it dials again.
    await lost.stop('SIGKILL');
    await first.remove();

    mesh = new Mesh(second, true);
    await Promise.all([mesh.save(store), second.copy(backup, '/srv/mesh.backup'), pointNameAt(second)]);
    await mesh.cli('restore', '/srv/mesh.backup', { input: key });
    await mesh.start();
    await eventually(() => expect(mesh.log()).to.include('node linked'), { timeout: 90_000, interval: 200 });
    await mesh.ready();
  });
  after(() => lab?.close());

  it('a restore on another machine brings the host back without a join, and restarts no container', async () => {
    expect(mesh.log()).not.to.include('node joined');
    expect(running).to.match(/^[0-9a-f]{64} /);
    expect(await containers()).to.equal(running);
  });

  it('the next edit arrives, with the same generated secret', async () => {
    await mesh.save({ 'web.yaml': web('Again') });
    await mesh.ready();
    expect(page).to.match(/^Hello \S{16,}$/);
    expect(await served()).to.equal(page.replace('Hello', 'Again'));
  });
});
