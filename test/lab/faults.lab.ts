import { setTimeout as pause } from 'node:timers/promises';
import { expect } from 'chai';
import { dice } from '../simulation/dice.ts';
import { describeGitFaults } from './faults/git.ts';
import { describeStorageFaults } from './faults/storage.ts';
import { lenient, WitnessedMesh } from './faults/witnessed-mesh.ts';

const KILLS = Number(process.env.MESH_KILLS ?? 200);
const SEED = Number(process.env.MESH_SEED ?? 1);
const DAY = 24 * 60 * 60_000;

describe('faults on real machines', () => {
  const world = new WitnessedMesh();
  let mesh, control, ace;
  const out = async (machine, command) => (await machine.run(command)).stdout.trim();

  before(async () => {
    await world.open();
    ({ mesh, control, ace } = world);
  });

  after(() => world.lab?.close());

  it('replaces a hung controller, and the edit that it held up arrives', async () => {
    const { pid, restarts } = (await world.allRunning()).find(({ name }) => name === 'provisions');
    await control.run(['kill', '-STOP', String(pid)]);
    await world.edit();
    await world.says(/provisions process/);
    await world.recovered();
    expect((await world.processes()).find(({ name }) => name === 'provisions')).to.include({
      restarts: restarts + 1,
      lastExit: 'hung',
    });
  });

  it('repairs drift behind a cut cable, keeps serving the other node, and catches up', async () => {
    const before = world.edition;
    await ace.cut();
    try {
      await world.edit({ container: true });
      await ace.run('rm /etc/banner');
      await world.soon(async () => expect(Number(await control.read('/srv/bee/etc/banner'))).to.equal(world.edition));
      await world.soon(() => expect(world.banner()).to.equal(before));
      expect((await mesh.cli('wait', '--all', '--timeout', '1s', lenient)).exitCode).to.equal(1);
    } finally {
      await ace.mend();
    }
    await world.recovered();
  });

  for (const [side, whose] of ["the control plane's", "a host's"].entries()) {
    it(`goes on through jumps of ${whose} clock, forwards and backwards`, async () => {
      const [machine] = world.sides[side];
      const log = async () => (machine === ace ? out(ace, 'journalctl --output cat --unit mesh-host') : mesh.log());
      const set = (days) => machine.run(`echo ${days * DAY} >/run/clock && mv /run/clock /run/clock-offset`);
      try {
        for (const days of [40, -40]) {
          await set(days);
          await world.edit({ container: true });
          // A node that is so far behind refuses the mesh's certificates, and is not ready.
          await world.recovered(machine === ace && days < 0 ? 'assignments' : '--all');
          const { timestamp } = JSON.parse((await log()).trim().split('\n').at(-1));
          expect(Date.parse(timestamp) - Date.now()).to.be.closeTo(days * DAY, DAY);
        }
      } finally {
        await set(0);
      }
      await world.edit({ container: true });
      await world.recovered();
    });
  }

  it("keeps a container's log within bounds", async () => {
    const limit = `docker inspect -f '{{index .HostConfig.LogConfig.Config "max-size"}}' $(docker ps -qf name=mesh_keeper)`;
    expect(await out(ace, limit)).to.equal('10m');
  });

  describeStorageFaults(world);
  describeGitFaults(world);

  describe('kill -9', () => {
    it(`${KILLS} times, of every process and host during edits, disturbs nothing and loses no edit`, async function () {
      this.timeout(1_200_000);
      const { below, pick } = dice(SEED);
      const killed = {};
      const count = () => Object.values(killed).reduce((sum, each) => sum + each, 0);
      const note = (name) => (killed[name] = (killed[name] ?? 0) + 1);
      for (let burst = 1; count() < KILLS; burst++) {
        const processes = await world.allRunning();
        const names = [...processes.map(({ name }) => name), 'ace', 'bee'];
        const victims = new Set(Array.from({ length: 9 }, () => pick(names)));
        for (const name of victims) {
          await world.edit({ container: below(8) === 0 });
          await pause(below(120));
          if (name === 'bee') await world.bee.stop('SIGKILL').then(() => world.startBee());
          else if (name !== 'ace') await control.run(`kill -9 ${processes.find((it) => it.name === name).pid}`);
          else await ace.run('systemctl start mesh-host && systemctl kill --kill-whom=main --signal=KILL mesh-host');
          note(name);
        }
        // Before any process has earned a long backoff.
        if (burst % 5 > 0) continue;
        await mesh.stop('SIGKILL');
        note('supervisor');
        await mesh.start();
      }
      await world.edit({ container: true });
      await world.recovered();
      expect(await out(ace, 'tail -n 1 /var/lib/mesh/data/edited/files/starts')).to.match(
        new RegExp(`^${world.edition} `),
      );
      expect(await out(ace, 'docker ps -aqf name=mesh_edited | wc -l')).to.equal('1');
      expect(killed).to.include.keys('supervisor', 'ace', 'bee', ...(await world.processes()).map(({ name }) => name));
    });

    it('leaves no process, and no temporary file on a host', async () => {
      expect(await out(control, "pgrep -fc 'child[.]cjs'")).to.equal(String((await world.processes()).length));
      const temporary = "-name '.*tmp*' -o -name '.mesh*' ! -name .mesh-data.json";
      expect(await out(ace, `find /var/lib/mesh /etc ${temporary}`)).to.equal('');
      expect(await out(control, `find /srv/bee ${temporary}`)).to.equal('');
    });
  });
});
