import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { drive } from './appliers/drive.ts';
import { openLab } from './lab.ts';
import { aptRepository, dnfRepository, pacmanRepository } from './packages.ts';

const shapesOf = (names) => names.map((name) => ({ id: `package:${name}`, type: 'package', name }));

/** Holds a lock of the kind that dpkg, rpm and dnf5 take. */
const holding = (path) => `exec perl -MFcntl -e 'open F, ">", "${path}";
  $l = pack "s s x4 q q q", F_WRLCK, 0, 0, 0, 0;
  fcntl F, F_SETLK, $l or die; $| = 1; print "held"; sleep 100'`;

const dnf = { offer: dnfRepository, byHand: (names) => `dnf -qy install ${names}`, newer: 'old >= 2.0' };
const LONG = 'library-with-a-name-so-long-that-its-row-in-the-table-has-to-be-wrapped';

const managers = {
  apt: {
    disk: {},
    offer: aptRepository,
    byHand: (names) => `apt-get -qy install ${names}`,
    newer: 'old (>= 2.0)',
    lock: holding('/var/lib/dpkg/lock-frontend'),
  },
  pacman: {
    disk: { base: 'openrc', os: 'arch' },
    offer: pacmanRepository,
    byHand: (names) => `pacman -S --noconfirm ${names}`,
    newer: 'old>=2.0',
    lock: 'trap "rm /var/lib/pacman/db.lck; exit" TERM; touch /var/lib/pacman/db.lck; echo held; sleep 100 & wait',
  },
  dnf4: {
    ...dnf,
    disk: { os: 'fedora' },
    lock: 'printf $$ >/var/lib/dnf/rpmdb_lock.pid; echo held; exec sleep 100',
  },
  dnf5: { ...dnf, disk: { os: 'fedora', dnf5: true }, lock: holding('/var/lib/dnf/system-repo.lock') },
};

for (const [name, manager] of Object.entries(managers)) {
  describe(`packages with ${name}`, () => {
    let lab, machine, driver;
    const call = (method, ...names) => driver.call('once', method, shapesOf(names));
    const outcomes = async (...args) => (await call(...args)).map(({ state, reason }) => reason ?? state);
    const present = async (...names) =>
      (
        await machine.run(['sh', '-c', 'for name; do test ! -e /usr/bin/$name || echo $name; done', '-', ...names])
      ).stdout
        .split('\n')
        .filter(Boolean);

    before(async () => {
      lab = await openLab('packages');
      machine = await lab.boot(name, manager.disk);
      // The lab reaches no mirror.
      await machine.run('rm -f /etc/apt/sources.list');
      const packages = [
        { name: 'app', depends: ['library'] },
        { name: 'library' },
        { name: 'tool', provides: ['virtual'] },
        { name: 'theirs', depends: ['tool'] },
        { name: 'old' },
        { name: 'rival', conflicts: ['old'] },
        { name: 'modern', depends: [manager.newer] },
        { name: 'late' },
        ...(name === 'apt'
          ? [
              { name: 'server', service: true },
              { name: 'broken', postinst: 'test -e /tmp/mended' },
            ]
          : []),
        ...(name.startsWith('dnf')
          ? [{ name: 'server', service: true, depends: [LONG] }, { name: LONG }, { name: 'moving' }]
          : []),
        { name: 'slow', postinst: 'test -e /srv/begun || { touch /srv/begun; sleep 100; }; touch /srv/ended' },
      ];
      await manager.offer(machine, packages, { update: false });
      driver = await drive(machine);
    });

    after(() => lab?.close());

    it('fetches the index and installs a batch, in which a bad name fails alone', async () => {
      const names = ['app', 'absent', 'tool', '--purge', 'app-*'];
      expect(await outcomes('ensure', ...names)).to.eql(['ready', 'NotFound', 'ready', 'BadName', 'BadName']);
      expect(await present('app', 'library', 'tool')).to.have.length(3);
      expect(await call('survey', 'app', 'absent', 'virtual')).to.eql(['package:absent']);
      expect((await call('ensure', 'virtual'))[0].facts.readBack).to.equal('provided by tool');
    });

    it('removes only what it installed, and only if nothing else needs it', async () => {
      await machine.run(manager.byHand('theirs old'));
      await call('ensure', 'old');
      expect(await outcomes('remove', 'app', 'tool', 'old', 'virtual')).to.eql(Array(4).fill('removed'));
      expect(await present('app', 'library', 'tool', 'theirs', 'old')).to.eql(['tool', 'theirs', 'old']);
    });

    it('neither upgrades nor removes another package to make room', async () => {
      await manager.offer(machine, [{ name: 'old', version: '2.0' }]);
      const results = await call('ensure', 'modern', 'rival');
      expect(results.map(({ state }) => state)).to.eql(['failed', 'failed']);
      expect(results[0].message).to.contain('would upgrade or remove old');
      expect((await call('ensure', 'old'))[0].facts.readBack).to.match(/^1\.0/);
    });

    it('waits for a lock', async () => {
      const holder = machine.spawn(manager.lock);
      await eventually(() => expect(holder.log()).to.contain('held'));
      const [shape] = shapesOf(['late']);
      expect(await driver.apply(shape, 'Locked')).to.include({ state: 'applying' });
      await holder.stop();
      await driver.until(shape);
      await driver.drop(shape);
      expect(await present('late')).to.eql([]);
    });

    if (name === 'apt') {
      it("neither starts nor enables a stock service, and keeps the operator's policy", async () => {
        await machine.write('/usr/sbin/policy-rc.d', '#!/bin/sh\nexit 0\n');
        expect(await outcomes('ensure', 'server')).to.eql(['ready']);
        const { stdout } = await machine.run('systemctl is-active server; systemctl is-enabled server', {
          reject: false,
        });
        expect(stdout).to.equal('inactive\ndisabled');
        expect((await machine.run('cat /usr/sbin/policy-rc.d*')).stdout).to.equal('#!/bin/sh\nexit 0');
      });

      it('fails a package whose script fails, and not the one beside it', async () => {
        expect(await outcomes('ensure', 'broken', 'app')).to.eql(['CommandFailed', 'ready']);
        expect(await outcomes('remove', 'broken')).to.eql(['removed']);
        expect(await present('broken', 'app', 'library')).to.eql(['app', 'library']);
      });
    }

    if (name.startsWith('dnf')) {
      it('is the dnf that it is meant to be, and points to EPEL for a name that it lacks', async () => {
        expect((await machine.run('dnf --version')).stdout).to.match(name === 'dnf5' ? /^dnf5 version 5/ : /^4\./);
        const [{ message, fix }] = await call('ensure', 'caddy');
        expect(message).to.equal('cannot install caddy: no enabled repository has caddy');
        expect(fix).to.contain('epel-release');
      });

      it('leaves a stock service stopped and disabled, and takes its dependency away with it', async () => {
        expect(await outcomes('ensure', 'server')).to.eql(['ready']);
        const { stdout } = await machine.run('systemctl is-active server; systemctl is-enabled server; true');
        expect([stdout, await present(LONG)]).to.eql(['inactive\ndisabled', [LONG]]);
        await call('remove', 'server');
        expect(await present('server', LONG)).to.eql([]);
      });

      it('lets no package replace another', async () => {
        await manager.offer(machine, [{ name: 'successor', obsoletes: ['old'] }]);
        expect((await call('ensure', 'successor'))[0].message).to.match(/would upgrade or remove old$/);
      });

      it("waits for rpm's own lock", async () => {
        const holder = machine.spawn(holding('/var/lib/rpm/.rpm.lock'));
        await eventually(() => expect(holder.log()).to.contain('held'));
        expect(await outcomes('ensure', 'late')).to.eql(['Locked']);
        await holder.stop();
      });

      it('fetches the index again when it lacks a name, or names a file that has gone', async () => {
        await machine.run('rm /srv/dnf/noarch/moving-*');
        await manager.offer(machine, [{ name: 'moving', version: '2.0' }], { update: false });
        expect((await call('ensure', 'moving'))[0]).to.nested.include({ 'facts.readBack': '2.0-1' });
        await manager.offer(machine, [{ name: 'fresh' }], { update: false });
        expect(await outcomes('ensure', 'fresh')).to.eql(['ready']);
      });
    }

    it('finishes an install that a power cut interrupted', async () => {
      await driver.call('declare', ...shapesOf(['slow']));
      await eventually(() => machine.run('test -e /srv/begun'));
      await machine.off();
      await machine.on();
      driver = await drive(machine);
      expect(await outcomes('ensure', 'slow', 'late')).to.eql(['ready', 'ready']);
      // pacman keeps no note of a script that was cut short.
      if (name !== 'pacman') await machine.run('test -e /srv/ended');
      expect(await outcomes('remove', 'slow')).to.eql(['removed']);
      expect(await present('slow', 'late')).to.eql(['late']);
    });
  });
}
