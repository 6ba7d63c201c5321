import { expect } from 'chai';
import { resource } from '../support/memory-mesh.ts';
import { eventually } from '../support/eventually.ts';
import { build, containersOf, imageId, inside, oneNode } from './image-support.ts';

const patiently = (attempt) => eventually(attempt, { timeout: 90_000, interval: 200 });

for (const runtime of ['docker', 'podman'] as const) {
  describe(`an image on ${runtime}`, () => {
    let lab, ace, mesh, save, deploy, described, cli;
    const sh = (role, line) => inside(ace, role, line);

    before(async () => ({ lab, ace, mesh, save, deploy, described, cli } = await oneNode('images', runtime)));
    after(() => lab?.close());

    it('keeps what it wrote to its VOLUME, whether or not the module comes to declare it, until a purge', async () => {
      await build(ace, 'notes:1', 'RUN mkdir /data && echo shipped >/data/first', 'VOLUME /data/');
      const app = (N, more = {}) => ({ app: { image: 'notes:1', env: { N }, ...more } });
      await deploy('notes', app('1'));
      await sh('notes/app', 'echo written >/data/second');
      const kept = async () => expect(await sh('notes/app', 'cat /data/*')).to.equal('shipped\nwritten');
      await deploy('notes', app('2'));
      await kept();
      expect(await described('notes')).to.match(/app:\/data\s+\/var\/lib\/mesh\/data\/notes\/\.volumes\/app\/data/);
      await cli(`rm -f ${await containersOf(ace, 'notes')}`);
      await patiently(kept);
      await deploy('notes', app('2', { data: { files: { path: '/data' } } }));
      await kept();
      expect(await ace.read('/var/lib/mesh/data/notes/files/second')).to.equal('written\n');
      await deploy('notes', app('3'));
      await kept();
      expect(await cli('volume ls -q')).to.equal('');

      await deploy('plain', { app: { image: 'notes:1' } });
      await mesh.save({ 'plain.yaml': null });
      await mesh.deleted('assignment/plain');
      expect((await ace.run('ls /var/lib/mesh/data/plain/.volumes/app/data')).stdout).to.equal('first');
      await mesh.cli('purge', 'plain', '--yes');
      expect((await ace.run('ls /var/lib/mesh/data')).stdout).to.equal('notes');
    });

    it('fills a data directory once, for its user, and hands it over when a release changes that', async () => {
      const owned = (uid) => [
        `RUN mkdir -p /srv/real/sub && ln -s /srv/real /www && echo ${uid} >/srv/real/sub/page && chown -R ${uid}:${uid} /srv/real && chmod 750 /srv/real`,
        `RUN echo app:x:${uid}:${uid}::/:/bin/sh >>/etc/passwd`,
        'USER app',
      ];
      await build(ace, 'site:1', ...owned(1000));
      await build(ace, 'site:2', ...owned(1001));
      const data = { site: { path: '/www' }, state: { path: '/state' }, bare: { path: '/var/www', noCopy: true } };
      const owners = () =>
        sh('site/app', 'touch /www/sub/new /state/new && stat -Lc %u:%g /www /www/sub/page /state/new | sort -u');
      await deploy('site', { app: { image: 'site:1', data } });
      expect(await owners()).to.equal('1000:1000');
      expect(await sh('site/app', 'stat -Lc %a /www; cat /www/sub/page; ls -A /var/www')).to.equal('750\n1000');
      await deploy('site', { app: { image: 'site:1', data } }, { images: { app: 'site:2' } });
      expect([await owners(), await sh('site/app', 'cat /www/sub/page')]).to.eql(['1001:1001', '1000']);
      expect((await mesh.cli('get', 'assignments', '-o', 'wide')).stdout).to.contain('site:2');
      await deploy('site', { app: { image: 'site:2', data: { ...data, state: { path: '/state', owner: '7:7' } } } });
      expect(await sh('site/app', 'stat -c %u:%g /state /state/new')).to.equal('7:7\n7:7');
    });

    it('leaves an empty folder that it shares to the container whose image has it', async () => {
      await build(ace, 'writer:1', 'RUN mkdir /shared && chown 33 /shared', 'USER 33');
      const data = { shared: { path: '/shared' } };
      await deploy('two', { app: { image: 'writer:1', data }, other: { image: 'site:1', data, dependsOn: ['app'] } });
      expect(await sh('two/app', 'touch /shared/a && stat -c %u /shared')).to.equal('33');
    });

    it("starts a data directory with the module's content, and sees an edit to a mounted file", async () => {
      const containers = {
        app: { image: 'site:1', data: { pages: { path: '/pages' } }, volumes: ['/etc/a.conf:/a.conf:ro,z'] },
      };
      await mesh.save({
        'wiki/module.yaml': resource('Module', 'wiki', { containers }),
        'wiki/data/pages/.start': 'first\n',
        'wiki/files/etc/a.conf': 'old\n',
        'wiki.yaml': resource('Assignment', 'wiki', { module: 'wiki', node: 'ace' }),
      });
      await mesh.ready('assignment/wiki');
      await sh('wiki/app', 'echo edited >>/pages/.start');
      await mesh.save({ 'wiki/files/etc/a.conf': 'new\n' });
      await mesh.ready('assignment/wiki');
      expect(await sh('wiki/app', 'cat /pages/.start /a.conf')).to.equal('first\nedited\nnew');
    });

    it('is not ready before its HEALTHCHECK passes, and is restarted once it stays unhealthy', async () => {
      await build(ace, 'checked:1', 'HEALTHCHECK --interval=1s --retries=2 --start-period=5m CMD test -e /tmp/well');
      await deploy('unchecked', { app: { image: 'checked:1', health: 'none' } });
      await save('checked', { app: { image: 'checked:1' }, left: { image: 'checked:1', restartUnhealthy: false } });
      await patiently(async () => expect(await described('checked')).to.contain('runs, but its check failed'));
      const both = (line) => Promise.all(['app', 'left'].map((name) => sh(`checked/${name}`, line)));
      await patiently(() => both('touch /tmp/well'));
      await mesh.ready('assignment/checked');
      const started = async (name) =>
        cli(`inspect -f {{.State.StartedAt}} ${await containersOf(ace, 'checked', name)}`);
      const before = [await started('app'), await started('left')];
      await sh('checked/left', 'rm /tmp/well');
      await sh('checked/app', 'rm /tmp/well');
      await patiently(async () => expect(await started('app')).not.to.equal(before[0]));
      await both('touch /tmp/well');
      await mesh.ready('assignment/checked');
      expect(await started('left')).to.equal(before[1]);
      expect(await described('checked')).to.contain('was restarted for being unhealthy');
    });

    it('is left to convert its data, which the older image never sees', async () => {
      const serve = 'exec httpd -f -h /data';
      await build(ace, 'db:1', `CMD ["sh", "-c", "echo 1 >>/data/starts; ${serve}"]`);
      await build(
        ace,
        'db:2',
        `CMD ["sh", "-c", "echo 2 >>/data/starts; until [ -e /data/done ]; do sleep 0.1; done; ${serve}"]`,
      );
      const health = { http: '/starts', port: 80, interval: '200ms', retries: 10 };
      const db = (image) => ({ app: { image, init: true, health, data: { files: { path: '/data' } } } });
      await deploy('db', db('db:1'));
      await save('db', db('db:2'));
      await patiently(async () => expect(await described('db')).to.contain('db:2 may have changed the data'));
      await sh('db/app', 'touch /data/done');
      await mesh.ready('assignment/db');
      expect(await sh('db/app', 'cat /data/starts')).to.equal('1\n2');
    });

    it('stays the one that its release began with, and goes when no release or rollback needs it', async () => {
      await ace.loadImage('registry');
      await cli('run -d --name registry --network host --tmpfs /var/lib/registry registry:2');
      const push = async (version, content) => {
        const tag = `127.0.0.1:5000/moving:${version}`;
        const id = await build(ace, tag, `ENV CONTENT=${content}`);
        await patiently(() => cli(`push ${runtime === 'podman' ? '--tls-verify=false' : ''} ${tag}`));
        await cli(`rmi ${tag}`);
        return id;
      };
      const release = (version, N = '1') =>
        deploy('moving', { app: { image: `127.0.0.1:5000/moving:${version}`, env: { N } } });
      const content = () => sh('moving/app', 'echo $CONTENT');
      const first = await push(1, 'first');
      await release(1);
      const moved = await push(1, 'moved');
      await cli(`pull ${runtime === 'podman' ? '--tls-verify=false' : ''} 127.0.0.1:5000/moving:1`);
      await cli(`rm -f ${await containersOf(ace, 'moving')}`);
      expect(await patiently(content)).to.equal('first');
      await release(1, '2');
      expect(await content()).to.equal('first');

      await ace.run(
        `systemctl stop mesh-host; ${runtime} rm -f ${await containersOf(ace, 'moving')}; ${runtime} rmi ${first}`,
      );
      await ace.run('systemctl start mesh-host');
      expect(await patiently(content)).to.equal('first');

      const later = [await push(2, 'second'), await push(3, 'third')];
      await release(2);
      await release(3);
      const present = () => Promise.all([first, moved, ...later].map((id) => imageId(ace, id)));
      await patiently(async () => expect(await present()).to.eql(['', moved, ...later]));
      await mesh.save({ 'moving.yaml': null });
      await mesh.deleted('assignment/moving');
      expect(await present()).to.eql(['', moved, '', '']);
    });
  });
}
