import { expect } from 'chai';
import { hostState, lenient, planeState } from './witnessed-mesh.ts';

/** A running process repairs the first files while the last are being found, and its temporary ones come and go. */
const halve = (...find) =>
  `find ${find.join(' ')} -type f ! -name '*.tmp' -printf '%s %p\\n' | while read -r size f; do truncate -c -s $((size / 2)) "$f"; done`;

export function describeStorageFaults(world) {
  let mesh, control, ace;
  before(() => void ({ mesh, control, ace } = world));

  describe('a full disk', () => {
    const fill = (machine, folder) => machine.run(`cat /dev/zero >${folder}/filler`, lenient);
    afterEach(() => Promise.all(world.sides.map(([machine, folder]) => machine.run(`rm -f ${folder}/filler`))));

    for (const [side, whose] of ["the control plane's", "a host's"].entries()) {
      it(`that is ${whose} changes nothing, is named, and is over when there is room`, async () => {
        const [machine, folder] = world.sides[side];
        await fill(machine, folder);
        await world.edit({ container: true });
        await world.says(/no space left/i);
        expect((await mesh.cli('wait', '--all', '--timeout', '1s', lenient)).exitCode).not.to.equal(0);
        expect(world.banner()).to.equal(world.edition - 1);
        await world.undisturbed();
        await machine.run(`rm ${folder}/filler`);
        await world.recovered();
      });
    }

    it('on both sides outlasts a restart of both', async () => {
      await world.stopped(() => Promise.all(world.sides.map(([machine, folder]) => fill(machine, folder))));
      await world.edit();
      await world.says(/no space left/i);
      await world.undisturbed();
      await Promise.all(world.sides.map(([machine, folder]) => machine.run(`rm ${folder}/filler`)));
      await world.recovered();
    });
  });

  describe('a file that is cut short', () => {
    const onPlane = halve(
      ...['records', 'journal', 'content'].map((it) => `${planeState}/${it}`),
      "! -path '*/declaration/*'",
    );
    const onHost = halve(hostState, "! -name '*.spare.json' ! -path '*/originals/*'");

    it('does no harm, for every journal of a running control plane', async () => {
      await control.run(halve(`${planeState}/journal`));
      await world.edit();
      await world.recovered();
    });

    it('is named and holds up no edit, for every record of a running control plane', async () => {
      await control.run(halve(`${planeState}/records`));
      await world.edit();
      await world.soon(() => expect(world.banner()).to.equal(world.edition));
      await world.says(/is cut short or damaged.*Restart `mesh up`/);
      await world.undisturbed();
    });

    it('does no harm, for every other record, journal and content of a stopped control plane', async () => {
      await mesh.stop();
      await control.run(onPlane);
      await mesh.start();
      await world.edit();
      await world.recovered();
      await ace.run(`rm ${hostState}/content/* /etc/keeper/large`);
      await world.soon(() => ace.run('test "$(wc -l </etc/keeper/large)" = 2000'));
      world.standing.file = (await world.witnesses()).file;
    });

    it('does no harm, for the last declarations, whose serials the hosts are ahead of', async () => {
      await mesh.stop();
      await control.run(halve(`${planeState}/records/declaration`));
      await mesh.start();
      await world.recovered();
      await world.edit();
      await world.recovered();
    });

    it('does no harm, for the identity, declaration, inventory and content of a host, running or stopped', async () => {
      await ace.run(onHost);
      await world.edit();
      await world.recovered();
      await ace.run(`systemctl stop mesh-host && ${onHost} && systemctl start mesh-host`);
      await world.edit();
      await world.recovered();
    });

    it('is named, and no secret is made anew, where both copies of a generated secret are', async () => {
      const copies = ['records', 'spare'].map((place) => `${planeState}/${place}/vault/keeper.json`);
      await mesh.stop();
      await control.run(`cp ${copies[1]} /srv/vault && ${halve(...copies)}`);
      await mesh.start();
      try {
        await world.edit();
        await world.says(/vault\/keeper\.json cannot be read.*backup/);
        await world.undisturbed();
      } finally {
        await mesh.stop();
        await control.run(`cp /srv/vault ${copies[0]}`);
        await mesh.start();
      }
      await world.recovered();
    });

    it('stops the control plane from starting, where it is a key', async () => {
      await mesh.stop();
      for (const key of ['identity', 'link'].map((name) => `${planeState}/keys/${name}.json`)) {
        await control.run(`cp ${key} /srv/key && ${halve(key)}`);
        const { stderr, exitCode } = await mesh.cli('up', { ...lenient, timeout: 60_000 });
        await control.run(`cp /srv/key ${key}`);
        expect([exitCode, stderr.includes(`${key} cannot be read`)], stderr).to.deep.equal([2, true]);
      }
      await mesh.start();
      await world.recovered();
    });
  });

  describe('a missing state folder', () => {
    before(() => world.unmount());

    it('is not made anew by the control plane or by a host, and all goes on once it is back', async () => {
      await world.stopped(async () => {
        await Promise.all(world.sides.map(([machine, it]) => machine.run(`mv ${it} ${it}.away`)));
        const patient = { ...lenient, timeout: 60_000 };
        const [up, host] = await Promise.all([mesh.cli('up', patient), ace.run('mesh host', patient)]);
        await Promise.all(world.sides.map(([machine, it]) => machine.run(`test ! -e ${it} && mv ${it}.away ${it}`)));
        expect(up.stderr).to.include('No new one was made');
        expect(host.stderr).to.include('has not joined');
      });
      await world.edit();
      await world.recovered();
    });

    it('that vanishes under a running control plane removes nothing, and a backup brings it back', async () => {
      await mesh.cli('backup', '/srv/mesh.backup');
      const key = (await mesh.cli('recovery-key')).stdout;
      const processes = await world.allRunning();
      await control.run(`mv ${planeState} ${planeState}.lost && rm -rf ${planeState}.lost`);
      await control.run(`kill -9 ${processes.find(({ name }) => name === 'provisions').pid}`);
      await world.soon(() => expect(mesh.log()).to.match(/There is no mesh in|ENOENT/));
      await mesh.stop();
      await world.undisturbed();
      expect((await mesh.cli('up', { ...lenient, timeout: 60_000 })).stderr).to.include('mesh restore');
      await control.run(`rm -rf ${planeState}`);
      await mesh.cli('restore', '/srv/mesh.backup', { input: key });
      await mesh.start();
      await world.recovered();
    });
  });
}
