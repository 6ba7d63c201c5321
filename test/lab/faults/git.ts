import { setTimeout as pause } from 'node:timers/promises';
import { expect } from 'chai';
import { execa } from 'execa';
import { assigned, moduleOf } from '../../support/modules.ts';
import { lenient } from './witnessed-mesh.ts';

export function describeGitFaults(world) {
  describe('git in the store', () => {
    let mesh, ace;
    const git = (...args) =>
      execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], { cwd: mesh.store });
    const commit = () => git('add', '--all').then(() => git('commit', '--message', 'Edit'));
    const names = ['one', 'two', 'three', 'four', 'five', 'six'];
    const extras = Object.assign(
      {},
      ...names.map((name) => ({ ...moduleOf(name, {}, { [`files/etc/extra/${name}`]: name }), ...assigned(name) })),
    );

    before(async () => {
      ({ mesh, ace } = world);
      await git('init', '--initial-branch', 'main');
      await commit();
    });

    it('admits nothing of a rebase that has stopped on a commit without the witness', async () => {
      await git('checkout', '-b', 'topic');
      await world.edit();
      await commit();
      const withoutKeeper = ['--exec', 'git rm -rq keeper.yaml modules/keeper && false'];
      await git('rebase', '--force-rebase', ...withoutKeeper, 'main').catch(() => undefined);
      try {
        await world.says(/rebase is in progress/);
        await world.undisturbed();
      } finally {
        await git('rebase', '--abort');
      }
      await world.recovered();
    });

    it('ends on the last of many quick checkouts, between branches that keep the same resources in other files', async () => {
      await git('checkout', '-b', 'moved');
      await git('mv', 'modules', 'elsewhere');
      await git('mv', 'keeper.yaml', 'elsewhere/keeper.yaml');
      await commit();
      for (let turn = 0; turn < 30; turn++) {
        await git('checkout', turn % 2 === 0 ? 'moved' : 'topic');
        await pause(turn * 5);
      }
      await world.recovered();
    });

    it('holds a checkout that removes most of what runs, until it is confirmed', async () => {
      const left = async () => (await ace.run('ls /etc/extra | wc -l')).stdout;
      await git('checkout', '-b', 'more');
      await mesh.save(extras);
      await commit();
      await world.recovered();
      await git('checkout', 'topic');
      await world.says(/mesh confirm/);
      const asked = await mesh.cli('confirm', lenient);
      expect([asked.exitCode, await left()], asked.stdout).to.deep.equal([1, '6']);
      expect(asked.stdout).to.include('three');
      await mesh.cli('confirm', '--yes');
      await world.recovered();
      expect(await left()).to.equal('0');
    });
  });
}
