import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'chai';
import { readNote } from '../../appliers/container/data/folders.ts';
import { fingerprintOf, isCurrent } from '../../appliers/container/identity.ts';
import { examine } from '../../appliers/portable/data.ts';
import { Originals } from '../../appliers/portable/originals.ts';
import { refusalOf } from '../../appliers/queues/refusal.ts';
import { hostPaths, volumeName } from '../../resources/paths.ts';
import { declarations } from '../../resources/records/declaration.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { shapeTypes } from '../../resources/shapes/shape.ts';
import { recordTypes } from '../../resources/records/index.ts';
import { whyRefused, readReceived } from '../../runtime/host/desired.ts';
import { InventoryFile } from '../../runtime/host/inventory-file.ts';
import { busyOf, readMembership } from '../../runtime/host/membership.ts';
import { pathsOf } from '../../runtime/host/paths.ts';
import { openState } from '../../runtime/plane/state/open.ts';
import { eventually } from '../support/eventually.ts';
import { Plane } from '../support/plane.ts';

const formats = join(import.meta.dirname, '../../fixtures/formats');
const lenient = { reject: false };
const strict = { warn: expect.fail };

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
const readAll = (folder) =>
  Object.fromEntries(filesIn(folder).map((it) => [relative(folder, it), readFileSync(it, 'utf8')]));
const rewrite = (path, change) =>
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));

for (const release of readdirSync(formats).filter((name) => name.startsWith('mesh-'))) {
  const fixture = (name) => join(formats, release, name);

  describe(`what was stored in ${release}`, function () {
    this.timeout(120_000);
    let plane;
    const containers = () =>
      openState(plane.state)
        .get(declarations, 'ace')
        .value.declaration.shapes.filter(({ type }) => type === 'container')
        .map((shape) => `${shape.id} ${fingerprintOf(shape)}`);
    const secrets = (state = plane.state) =>
      openState(state)
        .list(appIdentities)
        .map(({ key, value }) => [key, { ...value, copies: undefined }]);

    beforeEach(() => {
      plane = new Plane();
      cpSync(fixture('store'), plane.store, { recursive: true });
      for (const [name, folder] of Object.entries({
        state: plane.state,
        ace: plane.root('ace'),
        bee: plane.root('bee'),
      })) {
        mkdirSync(folder, { recursive: true });
        execFileSync('tar', ['--no-same-owner', '-xzpf', fixture(`${name}.tar.gz`), '-C', folder]);
      }
    });
    afterEach(() => plane.close());

    it('runs on, with no container, secret or file changed and no migration repeated', async () => {
      const state = openState(plane.state);
      const types = recordTypes.filter(({ name }) => readdirSync(join(plane.state, 'records')).includes(name));
      expect(types.flatMap((type) => state.list(type)).filter(({ damaged }) => damaged)).to.deep.equal([]);
      expect(types.length + 1, 'all but the credentials').to.equal(readdirSync(join(plane.state, 'records')).length);
      const machine = () =>
        filesIn(plane.root('bee', '/etc')).map((it) => [it, statSync(it).ino, readFileSync(it, 'utf8')]);
      const before = { containers: containers(), secrets: secrets(), machine: machine() };
      expect(before.containers).to.have.length(2);

      await plane.start();
      for (const copy of ['identity.json', 'identity.spare.json']) {
        rewrite(join(pathsOf(plane.root('bee')).state, copy), { link: plane.link, address: undefined });
      }
      plane.host('bee');
      await eventually(() => expect(plane.up.log).to.include('node linked'), { timeout: 60_000 });
      await plane.ready('assignment/notes');
      expect({ containers: containers(), secrets: secrets(), machine: machine() }).to.deep.equal(before);
      expect(plane.up.log + plane.hosts.get('bee').log).not.to.match(/"level":"(warn|error)"/);
      expect((await plane.cli('secret', 'get', 'shop/TOKEN')).stdout).to.equal('two\nlines, "quoted", $HOME, é');

      plane.save({ 'notes.yaml': null });
      await eventually(() => expect(readFileSync(plane.root('bee', '/etc/motd'), 'utf8')).to.equal('The original\n'));
    });

    // Its shapes are for a whole machine, so they are only read here.
    it("opens as a whole host's state, which finds the containers that it made current", () => {
      const paths = pathsOf(plane.root('ace'));
      const { declaration } = readReceived(paths, strict);
      expect(whyRefused(declaration, readMembership(paths), undefined)).to.equal(undefined);
      expect(busyOf(readMembership(paths), { family: 'debian', id: 'debian' })).to.eql([]);
      expect([...new Set(declaration.shapes.map(({ type }) => type))]).to.have.members([...shapeTypes]);
      const appliers = Object.fromEntries(shapeTypes.map((type) => [type, {}]));
      expect(declaration.shapes.flatMap((shape) => refusalOf(shape, appliers) ?? [])).to.deep.equal([]);
      expect(new InventoryFile(paths, strict).read().entries).to.include.keys(declaration.shapes.map(({ id }) => id));
      expect(String(new Originals(paths.state).get('/etc/hosts').thing.bytes)).to.include('localhost');
      const labels = JSON.parse(readFileSync(fixture('containers.json'), 'utf8'));
      for (const shape of declaration.shapes.filter(({ type }) => type === 'container')) {
        const addresses = Object.fromEntries(shape.networks.map(({ name }) => [name, '']));
        expect(isCurrent({ labels: labels[`/${shape.name}`], addresses }, shape), shape.id).to.equal(true);
      }
    });

    if (release !== 'mesh-1') {
      it("opens as a node's data, with its identity and the notes on its owners", async () => {
        const root = plane.root('ace');
        const { mesh, shapes } = readReceived(pathsOf(root), strict).declaration;
        const guarded = shapes.filter(({ type, data }) => type === 'directory' && data);
        const marks = guarded.map(
          ({ path, data }) => examine({ root, mesh }, path, { ...data, expect: 'marked' }).mark?.copy,
        );
        expect(marks)
          .to.eql(guarded.map(({ data }) => data.copy))
          .and.to.have.length(2);
        const owners = await readNote(`${root}${hostPaths.volumes('shop', 'app')}/.owners.json`);
        expect(Object.keys(owners)).to.eql([`${hostPaths.volumes('shop', 'app')}/${volumeName('/etc/kept')}`]);
      });
    }

    it('is a valid store, and a backup that restores the same keys and secrets', async () => {
      const restored = join(plane.folder, 'restored');
      await plane.cli('validate');
      await plane.cli('restore', fixture('mesh.backup'), '--key-file', fixture('recovery.key'), '--state', restored);
      expect(readAll(join(restored, 'keys'))).to.deep.equal(readAll(join(plane.state, 'keys')));
      expect(secrets(restored)).to.deep.equal(secrets()).and.to.have.length.above(2);
    });

    describe('in a newer format', () => {
      it('is refused as a resource, whose last good version stays', async () => {
        const before = containers();
        rewrite(join(plane.store, 'shop.yaml'), { apiVersion: 'mesh/v2' });
        await plane.start();
        const { stdout, stderr } = await plane.cli('describe', 'assignment', 'shop', lenient);
        expect(stdout + stderr).to.match(/shop\.yaml:1:\d+\s+mesh\/v2 is newer than this release/);
        expect(containers()).to.deep.equal(before);
      });

      it('is refused as records or keys, and no file of the state changes', async () => {
        for (const folder of ['records/vault', 'keys']) {
          for (const file of filesIn(join(plane.state, folder))) rewrite(file, { format: 2 });
          const before = [readAll(join(plane.state, folder)), readAll(join(plane.state, 'spare/vault'))];
          const { stderr, exitCode } = await plane.cli('up', '--packed', '--listen', '127.0.0.1:0', lenient);
          expect(stderr).to.match(new RegExp(`${folder}/\\S+ is in format 2, and this release reads up to format 1`));
          expect(exitCode).to.equal(2);
          expect([readAll(join(plane.state, folder)), readAll(join(plane.state, 'spare/vault'))]).to.deep.equal(before);
        }
      });

      it("is refused as any of a host's documents", () => {
        const paths = pathsOf(plane.root('ace'));
        for (const file of filesIn(paths.state).filter((it) => it.endsWith('.json'))) rewrite(file, { format: 2 });
        const before = readAll(paths.state);
        const readers = [
          () => readMembership(paths),
          () => readReceived(paths, strict),
          () => new InventoryFile(paths, strict).read(),
          () => new Originals(paths.state).get('/etc/hosts'),
        ];
        for (const read of readers) expect(read).to.throw(/is in format 2.* left untouched/);
        expect(readAll(paths.state)).to.deep.equal(before);
      });
    });
  });
}
