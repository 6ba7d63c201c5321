// One machine runs the control plane and the three apps. Their user sits at another.
import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { resource } from '../../support/memory-mesh.ts';
import { openLab } from '../lab.ts';
import { folders, Mesh } from '../mesh.ts';
import { apps, gitea } from './apps.ts';
import { Browser } from './browser.ts';
import { importApp, loadImages, setInAssignment } from './deploy.ts';

export function describeApps(runtime: 'docker' | 'podman') {
  describe(`real apps from Compose files, on ${runtime}`, function () {
    this.timeout(600_000);
    this.bail(true);
    let lab, ace, laptop, mesh;
    const stored: string[] = [];
    const each = (work) => Promise.all(apps.map(work));
    const browserOf = (app) => new Browser(laptop, `https://${app.name}.ace.internal`);
    const soon = (attempt) => eventually(attempt, { timeout: 180_000, interval: 1000 });
    const inside = async (app, container, ...command) =>
      (await mesh.cli('exec', `${app.name}/${container}`, '--', ...command)).stdout.trim();
    const running = async () =>
      (await ace.run(`${runtime} ps --quiet --no-trunc --filter 'name=^mesh_'`)).stdout.split('\n');

    /** In a new browser each time, and with no second try: the mesh has said that all is ready. */
    async function findAllAndStore(word: string) {
      await each(async (app) => {
        const browser = browserOf(app);
        await app.signIn(browser);
        await app.store(browser, word);
        for (const earlier of [...stored, word]) await app.find(browser, earlier);
      });
      stored.push(word);
    }

    before(async () => {
      lab = await openLab(`apps-${runtime}`);
      [ace, laptop] = await Promise.all([lab.boot('ace', { runtime }), lab.boot('laptop', { runtime })]);
      mesh = Object.assign(new Mesh(ace, true), { patience: 240 });
      const loading = loadImages(ace, apps);
      await mesh.cli('init');
      await mesh.save({
        'ace.yaml': resource('Node', 'ace', { endpoint: ace.address }, { hub: 'true' }),
        'laptop.yaml': resource('Node', 'laptop'),
      });
      await mesh.start();
      await loading;
      await Promise.all([mesh.join(ace), mesh.join(laptop)]);
    });

    afterEach(async function () {
      if (this.currentTest.state === 'failed') console.log(await mesh.report());
    });

    after(() => lab?.close());

    it('imports them whole, and they become ready with no edit but a route', async () => {
      for (const app of apps) expect(await importApp(mesh, app, 'ace')).not.to.match(/Not carried over|Needed|Needs/);
      await mesh.ready();
      expect(await running()).to.have.length(6);
    });

    it('lets a user sign in over HTTPS and store something', async () => {
      await each((app) => app.setUp(browserOf(app)));
      await findAllAndStore('at-first');
    });

    it("shows an app's log on a terminal with its colours, and no other escape sequence", async () => {
      await inside(gitea, 'server', 'sh', '-c', `printf '\\033]0;title\\007\\033[2J\\033[31mred\\n' >/proc/1/fd/1`);
      await soon(async () => expect((await mesh.cli('logs', 'gitea')).stdout).to.include('\u001b[2J'));
      const { stdout } = await ace.run(['script', '-qec', 'mesh logs gitea', '/dev/null'], { env: folders });
      expect(stdout).to.include('\u001b[31mred').and.not.include('title').and.not.include('\u001b[2J');
    });

    it('keeps it through a changed variable', async () => {
      await each((app) => setInAssignment(mesh, app, ['env', 'TZ'], 'Etc/UTC'));
      await mesh.ready();
      for (const app of apps) {
        for (const container of Object.keys(app.upgrades)) {
          expect(await inside(app, container, 'sh', '-c', 'echo "$TZ"')).to.equal('Etc/UTC');
        }
      }
      await findAllAndStore('after-a-variable');
    });

    it('keeps it through a new image', async () => {
      await each((app) => setInAssignment(mesh, app, ['images'], app.upgrades));
      await mesh.ready();
      for (const app of apps) {
        for (const [container, image] of Object.entries(app.upgrades)) {
          expect(await inside(app, container, 'cat', '/etc/next-release')).to.equal(image.split(':')[1]);
        }
      }
      await findAllAndStore('after-an-image');
    });

    it('keeps it when the containers are removed, with their anonymous volumes', async () => {
      const removed = await running();
      await ace.run([runtime, 'rm', '--force', '--volumes', ...(runtime === 'podman' ? ['--time=0'] : []), ...removed]);
      await soon(async () => expect((await running()).filter((id) => !removed.includes(id))).to.have.length(6));
      await soon(() => each((app) => app.signIn(browserOf(app))));
      await mesh.ready();
      await findAllAndStore('after-a-removal');
    });

    it('keeps it through a power cut, and serves it before the control plane is back', async () => {
      await ace.off();
      await ace.on();
      await soon(() => each((app) => app.signIn(browserOf(app))));
      await findAllAndStore('after-a-power-cut');
      await mesh.start();
      await mesh.ready();
    });
  });
}
