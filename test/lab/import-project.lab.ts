import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { compose } from './compose/model.ts';
import { COMPOSE_MACHINE } from './compose/oracle.ts';
import { openLab } from './lab.ts';
import { folders, startMesh } from './mesh.ts';

/** The database holds a lock on its volume while it runs, and leaves a mark if another holds that already. */
const project = (port, first = 'true') => `
services:
  db:
    image: locker:1
    restart: always
    environment: {DB_PASSWORD: "\${DB_PASSWORD}"}
    command: [sh, -c, 'mkdir /rows/lock || touch /rows/both; trap "rmdir /rows/lock; exit" TERM; httpd -h /rows; sleep 9999 & wait']
    volumes: [rows:/rows]
    healthcheck: {test: [CMD, test, -d, /rows/lock], interval: 1s}
  web:
    image: busybox:1
    restart: unless-stopped
    init: true
    command: [sh, -c, '${first}; exec httpd -f -h /pages']
    ports: ["${port}:80"]
    volumes: [./pages:/pages, ./notes.db:/notes.db, bound:/bound]
    depends_on: {db: {condition: service_healthy}}
volumes:
  rows:
  bound: {driver_opts: {type: none, o: bind, device: /srv/bound}}
`;

describe('taking over a running Compose project', () => {
  let lab, ace, mesh;
  const out = async (command) => (await ace.run(command)).stdout.trim();
  const page = async (port) =>
    (await mesh.machine.run(['curl', '-fsS', '-m', '5', `http://${ace.address}:${port}/`])).stdout;
  const inside = async (target, script) => (await mesh.cli('exec', target, '--', 'sh', '-c', script)).stdout.trim();
  const lives = (name) =>
    out(`docker inspect -f '{{.State.Status}} {{.HostConfig.RestartPolicy.Name}}' ${name}-db-1 ${name}-web-1 | xargs`);
  const written = (name) => existsSync(join(mesh.store, 'modules', name));
  const overlapped = (name) => existsSync(join(ace.root, `var/lib/docker/volumes/${name}_rows/_data/both`));
  const command = (name) => ['import', 'compose', `/home/${name}`, '--node', 'ace', '--adopt'];
  const adopt = (name, ...more) => mesh.cli(...command(name), ...more, { reject: false, timeout: 240_000 });

  /** The control plane's machine has the Compose file, in another folder, and none of the data. */
  async function up(name, text) {
    for (const [machine, folder] of [
      [ace, `/srv/${name}`],
      [mesh.machine, `/home/${name}`],
    ]) {
      await machine.write(`${folder}/compose.yaml`, text);
      await machine.write(`${folder}/.env`, 'DB_PASSWORD=open-sesame\n');
    }
    await ace.write(`/srv/${name}/notes.db`, '');
    await compose(ace, `/srv/${name}`, ['up', '-d']);
    await ace.run(`docker exec ${name}-db-1 sh -c 'echo row >/rows/index.html; echo kept >/undeclared/a'`);
    await ace.run(
      `docker exec ${name}-web-1 sh -c 'echo page >/pages/index.html; echo note >/notes.db; echo bound >/bound/a'`,
    );
  }

  before(async () => {
    lab = await openLab('import-project');
    ace = await lab.boot('ace', COMPOSE_MACHINE);
    await ace.loadImage('busybox');
    await ace.run('mkdir /srv/bound; docker commit -c "VOLUME /undeclared" $(docker create busybox:1) locker:1');
    mesh = await startMesh(lab, { store: { 'ace.yaml': 'apiVersion: mesh/v1\nkind: Node\nmetadata: {name: ace}\n' } });
    await mesh.join(ace);
    await up('wiki', project(8081));
  });

  after(() => lab?.close());

  it('changes nothing unasked, nor where the file is not what runs', async () => {
    expect((await adopt('wiki')).stderr).to.include('Add --yes');
    expect((await adopt('wiki', '--yes', '--project-name', 'wika')).stderr).to.include('It has wiki');
    expect((await adopt('wiki', '--yes', '--env-file', '/dev/null')).stderr).to.include('it runs with DB_PASSWORD');
    expect(written('wiki')).to.equal(false);
    expect(await lives('wiki')).to.equal('running always running unless-stopped');
  });

  it('goes on with its volumes, folders and files, and keeps the old containers stopped', async () => {
    const { failed, stderr } = await adopt('wiki', '--yes');
    expect(failed, stderr).to.equal(false);
    expect(stderr).to.match(/Stopping wiki-web-1\.\nStopping wiki-db-1\./);
    expect(await page(8081)).to.equal('page');
    expect(await inside('wiki/web', 'echo $(wget -qO- db; cat /notes.db /bound/a)')).to.equal('row note bound');
    expect(await inside('wiki/db', 'cat /undeclared/a')).to.equal('kept');
    expect(await lives('wiki')).to.equal('exited no exited no');
    expect(overlapped('wiki')).to.equal(false);
  });

  it('brings the whole project back when a new container fails', async () => {
    await up('fussy', project(8082, 'test -e /made -o ! -e /pages/index.html || exit 3; touch /made'));
    expect((await adopt('fussy', '--yes')).stderr).to.include('The project fussy was not taken over');
    expect(await lives('fussy')).to.equal('running always running unless-stopped');
    expect(await eventually(() => page(8082))).to.equal('page');
    expect(await out('docker ps -aq --filter label=mesh.id=fussy')).to.equal('');
    expect([written('fussy'), overlapped('fussy')]).to.deep.equal([false, false]);
  });

  it('finishes on the next run when it was killed half way', async () => {
    await up('notes', project(8083));
    const running = mesh.machine.spawn(['mesh', ...command('notes'), '--yes'], { env: folders });
    await eventually(() => expect(running.log()).to.include('Stopping notes-web-1'), { timeout: 120_000 });
    await running.stop('SIGKILL');
    const { failed, stderr } = await adopt('notes', '--yes');
    expect(failed, stderr).to.equal(false);
    expect(stderr).to.include('cut short');
    expect(await page(8083)).to.equal('page');
    expect(await lives('notes')).to.equal('exited no exited no');
    expect(overlapped('notes')).to.equal(false);
  });
});
