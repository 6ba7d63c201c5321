import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { drive } from './appliers/drive.ts';
import { openLab } from './lab.ts';
import { aptRepository, pacmanRepository } from './packages.ts';

const shapesOf = (names) => names.map((name) => ({ id: `package:${name}`, type: 'package', name }));

const managers = {
  apt: {
    disk: {},
    offer: aptRepository,
    byHand: (names) => `apt-get -qy install ${names}`,
    newer: 'old (>= 2.0)',
    lock: `exec perl -MFcntl -e 'open F, ">", "/var/lib/dpkg/lock-frontend";
      $l = pack "s s x4 q q q", F_WRLCK, 0, 0, 0, 0;
      fcntl F, F_SETLK, $l or die; $| = 1; print "held"; sleep 100'`,
  },
  pacman: {
    disk: { base: 'openrc', os: 'arch' },
    offer: pacmanRepository,
    byHand: (names) => `pacman -S --noconfirm ${names}`,
    newer: 'old>=2.0',
    lock: 'trap "rm /var/lib/pacman/db.lck; exit" TERM; touch /var/lib/pacman/db.lck; echo held; sleep 100 & wait',
  },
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
        { name: 'slow', postinst: 'test -e /srv/begun || { touch /srv/begun; sleep 100; }' },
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

    it('finishes an install that a power cut interrupted', async () => {
      await driver.call('declare', ...shapesOf(['slow']));
      await eventually(() => machine.run('test -e /srv/begun'));
      await machine.off();
      await machine.on();
      driver = await drive(machine);
      expect(await outcomes('ensure', 'slow', 'late')).to.eql(['ready', 'ready']);
      expect(await outcomes('remove', 'slow')).to.eql(['removed']);
      expect(await present('slow', 'late')).to.eql(['late']);
    });
  });
}
