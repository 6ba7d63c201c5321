import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { writeFiles } from '../support/folder.ts';
import { openLab } from './lab.ts';
import { folders, startMesh } from './mesh.ts';

const node = (name) => `apiVersion: mesh/v1\nkind: Node\nmetadata: {name: ${name}}\n`;

const shop = {
  '.env': 'GREETING="hello there"\nPORT=8080\n',
  'db/password.txt': 'pa$$ {{word}}\n',
  'site/index.html': 'from the project\n',
  'web/Dockerfile': 'FROM busybox:1 AS plain\nARG EDITION=none\nENV EDITION=$EDITION\nFROM plain\nENV EDITION=wrong\n',
  'compose.yaml': `
x-small: &small {init: true, stop_grace_period: 1s}
services:
  web:
    <<: *small
    build: {context: web, target: plain, args: {EDITION: gold}}
    command: httpd -f -h /site
    environment: ["MOTD=\${GREETING}, \${WHO:-world}"]
    volumes: ["./site:/site:ro"]
    ports: ["\${PORT}:80"]
    networks: {default: {aliases: [front]}}
    hostname: shopfront
    sysctls: {net.ipv4.ip_default_ttl: 77}
    ulimits: {nofile: {soft: 1111, hard: 2222}}
    group_add: [4242]
    security_opt: ["no-new-privileges:true"]
    stop_signal: SIGINT
    depends_on: {db: {condition: service_healthy}}
  db:
    image: postgres:17
    container_name: shop_db
    environment: {POSTGRES_PASSWORD_FILE: /run/secrets/db-password}
    secrets: [db-password]
    volumes: ["rows:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 2s, start_period: 2m}
volumes: {rows: }
secrets: {db-password: {file: db/password.txt}}
`,
};

describe('importing', () => {
  let lab, ace, pod, mesh;
  const out = async (machine, command) => (await machine.run(command)).stdout.trim();
  const page = (machine, port) => out(mesh.machine, ['curl', '-fsS', '-m', '5', `http://${machine.address}:${port}/`]);
  const inside = async (target, script) => (await mesh.cli('exec', target, '--', 'sh', '-c', script)).stdout.trim();
  const life = (machine, runtime, name) =>
    out(machine, `${runtime} inspect -f '{{.State.Status}} {{.HostConfig.RestartPolicy.Name}}' ${name}`);
  const written = (name) =>
    ['modules/' + name, `assignments/${name}.yaml`].some((it) => existsSync(join(mesh.store, it)));

  /** It holds a lock on its volume for as long as it runs, and leaves a mark if another holds that already. */
  async function startByHand(machine, runtime, name, port, { options = '', first = '' } = {}) {
    const lock = 'mkdir /data/lock || touch /data/both; trap "rmdir /data/lock; exit" TERM';
    const script = `${first}${lock}; [ -f /data/index.html ] || echo $$-kept >/data/index.html; httpd -h /data; sleep 9999 & wait`;
    const flags = `--name ${name} --restart always -v ${name}-data:/data -p ${port}:80 ${options}`;
    await machine.run(`${runtime} run -d --pull never ${flags} busybox:1 sh -c '${script}'`);
    return eventually(() => page(machine, port));
  }
  const overlapped = async (machine, runtime, name) =>
    existsSync(
      join(machine.root, await out(machine, `${runtime} volume inspect -f '{{.Mountpoint}}' ${name}-data`), 'both'),
    );

  before(async () => {
    lab = await openLab('import');
    [ace, pod] = await Promise.all([lab.boot('ace', { runtime: 'docker' }), lab.boot('pod', { runtime: 'podman' })]);
    await Promise.all([ace.loadImage('busybox'), ace.loadImage('postgres'), pod.loadImage('busybox')]);
    mesh = await startMesh(lab, { store: { 'ace.yaml': node('ace'), 'pod.yaml': node('pod') } });
    await Promise.all([mesh.join(ace), mesh.join(pod)]);
  });

  after(() => lab?.close());

  it('runs a Compose project whose services reach each other by their names', async () => {
    writeFiles(join(mesh.machine.root, 'srv/shop'), shop);
    await mesh.cli('import', 'compose', '/srv/shop/compose.yaml', '--node', 'ace', '--out', folders.MESH_STORE);
    await mesh.ready('assignment/shop');
    expect(await page(ace, 8080)).to.equal('from the project');
    expect(await inside('shop/web', 'echo "$MOTD $EDITION"')).to.equal('hello there, world gold');
    const query = `PGPASSWORD='pa$$ {{word}}' psql -h db -U postgres -Atc 'select 6 * 7'`;
    expect(await inside('shop/db', query)).to.equal('42');
    await inside('shop/web', 'nc db 5432 </dev/null');
    await inside('shop/db', 'bash -c ": </dev/tcp/web/80"');
  });

  it('gives the containers their further names, limits and kernel settings', async () => {
    await inside('shop/web', 'nc shop_db 5432 </dev/null');
    await inside('shop/db', 'bash -c ": </dev/tcp/front/80"');
    const script =
      'echo $(hostname; cat /proc/sys/net/ipv4/ip_default_ttl; ulimit -n; id -G; grep NoNewP /proc/1/status)';
    expect(await inside('shop/web', script)).to.match(/^shopfront 77 1111 .*4242 NoNewPrivs: 1$/);
    expect(await out(ace, "docker inspect -f '{{.Config.StopSignal}}' mesh_shop_web")).to.equal('SIGINT');
  });

  for (const runtime of ['docker', 'podman']) {
    it(`takes over a container of ${runtime} with its data, and keeps the old one stopped`, async () => {
      const [machine, name] = [runtime === 'docker' ? ace : pod, `wiki-${runtime}`];
      const options =
        "-e MODE=live -e 'API_TOKEN=s3 $cret' --privileged --sysctl net.ipv4.ip_default_ttl=77 -v /srv/motd:/motd:ro";
      await machine.write('/srv/motd', 'bound');
      const before = await startByHand(machine, runtime, name, 8081, { options });
      const unasked = await mesh.cli('import', 'container', `${machine.name}/${name}`, { reject: false });
      expect(unasked.stderr).to.include('Add --yes');
      expect(written(name)).to.equal(false);

      await mesh.cli('import', 'container', `${machine.name}/${name}`, '--yes');
      expect(await page(machine, 8081)).to.equal(before);
      const script = 'echo $MODE $API_TOKEN $(cat /proc/sys/net/ipv4/ip_default_ttl /motd)';
      expect(await inside(name, script)).to.equal('live s3 $cret 77 bound');
      expect(await out(machine, `${runtime} inspect -f '{{.HostConfig.Privileged}}' mesh_${name}_${name}`)).to.equal(
        'true',
      );
      const { spec } = await mesh.get('module', name);
      expect(spec.env).to.deep.equal({ API_TOKEN: { secret: `${name}-api-token` }, MODE: 'live' });
      expect(await life(machine, runtime, name)).to.equal('exited no');
      expect(await overlapped(machine, runtime, name)).to.equal(false);
    });
  }

  it('only writes with --out, and what it writes does not start beside the old one', async () => {
    await startByHand(pod, 'podman', 'fussy', 8082, {
      first: 'test -e /made-by-hand -o ! -e /data/index.html || exit 3; touch /made-by-hand; ',
    });
    const { stdout } = await mesh.cli('import', 'container', 'pod/fussy', '--out', '/srv/draft');
    expect(stdout).to.include('stays behind: /made-by-hand');
    expect(await mesh.machine.read('/srv/draft/assignments/fussy.yaml')).to.include('suspend: true');
    expect(await life(pod, 'podman', 'fussy')).to.equal('running always');
  });

  it('brings the old container back when the new one fails', async () => {
    const failed = await mesh.cli('import', 'container', 'pod/fussy', '--yes', { reject: false, timeout: 180_000 });
    expect(failed.stderr).to.include('fussy was not taken over');
    expect(await life(pod, 'podman', 'fussy')).to.equal('running always');
    expect(await eventually(() => page(pod, 8082))).to.include('kept');
    expect(await out(pod, 'podman ps -aq --filter label=mesh.id=fussy')).to.equal('');
    expect(written('fussy')).to.equal(false);
  });

  it('goes back when it is interrupted, and finishes on the next run when it was killed', async () => {
    await startByHand(ace, 'docker', 'notes', 8083);
    const interrupt = async (signal) => {
      const running = mesh.machine.spawn(['mesh', 'import', 'container', 'ace/notes', '--yes'], { env: folders });
      const started = async () =>
        expect(await out(ace, 'docker ps -q --filter label=mesh.id=notes'), running.log()).to.not.equal('');
      await eventually(started, { timeout: 90_000, interval: 200 });
      await running.stop(signal);
      return running.log();
    };
    expect(await interrupt('SIGINT')).to.include('It was interrupted');
    expect(await life(ace, 'docker', 'notes')).to.equal('running always');
    expect(written('notes')).to.equal(false);

    await interrupt('SIGKILL');
    expect(await life(ace, 'docker', 'notes')).to.equal('exited no');
    expect((await mesh.cli('import', 'container', 'ace/notes', '--yes')).stderr).to.include('cut short');
    expect(await page(ace, 8083)).to.include('kept');
    expect(await overlapped(ace, 'docker', 'notes')).to.equal(false);
  });
});
