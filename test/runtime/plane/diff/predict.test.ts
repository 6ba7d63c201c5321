import { cpSync } from 'node:fs';
import { armor, Encrypter } from 'age-encryption';
import { expect } from 'chai';
import fc from 'fast-check';
import { declarations } from '../../../../resources/records/declaration.ts';
import { names } from '../../../../resources/records/node.ts';
import { releases } from '../../../../resources/records/release.ts';
import { recordTypes } from '../../../../resources/records/index.ts';
import { textOf } from '../../../../runtime/cli/describe/text/lines.ts';
import { predict } from '../../../../runtime/plane/diff/predict.ts';
import { differs, reportOf } from '../../../../runtime/cli/diff/report.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';
import { app, file, proxies, routed, twoNodes } from '../../cli/describe/meshes.ts';

function predicted(mesh, edit) {
  const draft = scratch();
  cpSync(mesh.store, draft, { recursive: true });
  writeFiles(draft, edit);
  return predict({ state: mesh.state, identity: mesh.identity, now: mesh.dryRun.now }, draft);
}

const told = async (mesh, edit) => textOf(reportOf(await predicted(mesh, edit)));

const site = ({ motd = 'hello', config = 'a = 1' } = {}) => ({
  'site/module.yaml': resource('Module', 'site', {
    env: { KEY: { generate: { bytes: 16 } } },
    containers: { app: { image: 'site:1' } },
  }),
  'site/files/etc/motd': `${motd}\n`,
  'site/files/etc/site.key.liquid': `${motd} {{ env.KEY }}\n`,
  'site/config/app/etc/site.conf': `${config}\n`,
  ...file('Assignment', 'site', { module: 'site', node: 'hub' }),
});

describe('diff', () => {
  let mesh;

  before(async () => {
    mesh = await memoryMesh({ ...twoNodes, ...proxies, ...site(), ...app('web', { module: routed('web') }) });
  });

  it('finds nothing in the same store, even while a change is on its way to a node', async () => {
    const busy = await memoryMesh({ ...twoNodes, ...app('web') }, { answer: () => 'pending' });
    expect(differs(await predicted(busy, {}))).to.equal(false);
    expect(differs(await predicted(mesh, { 'comment.yaml': '# nothing\n' }))).to.equal(false);
  });

  it('says which container restarts and why, and changes nothing', async () => {
    const everything = () => JSON.stringify(recordTypes.map((type) => mesh.state.list(type)));
    const before = everything();
    const text = await told(mesh, app('web', { image: 'web:2', env: { MODE: 'b' }, module: routed('web') }));
    expect(text)
      .to.match(/On ace\n +restart container web\/app\n/)
      .and.include('image "web:1" → "web:2"')
      .and.include('env.MODE "a" → "b"');
    expect(text).to.include('1 node would change, 1 container would restart.');
    expect(everything()).to.equal(before);
  });

  it('shows files and mounted config as diffs, but not one that holds a secret', async () => {
    const text = await told(mesh, site({ motd: 'goodbye', config: 'a = 2' }));
    expect(text)
      .to.match(/change +file \/etc\/motd\n.*\n +-hello\n +\+goodbye/)
      .and.match(/site\.conf\n.*\n +-a = 1\n +\+a = 2/);
    expect(text).to.include('restart container site/app: its mounted config changes');
    expect(text)
      .to.match(/site\.key\n +\(it holds a secret/)
      .and.not.include(mesh.text(mesh.value(releases, 'site.hub').env.KEY));
  });

  it('says that a secret changes, and neither its old value nor its new', async () => {
    const secret = async (value) => {
      const encrypter = new Encrypter();
      encrypter.addRecipient(mesh.identity.recipient);
      return file('Secret', 'token', { age: armor.encode(await encrypter.encrypt(value)) });
    };
    const own = await memoryMesh({
      ...twoNodes,
      ...(await secret('old-marker')),
      ...app('web', { env: { MODE: { secret: 'token' } } }),
    });
    const prediction = await predicted(own, await secret('new-marker'));
    expect(textOf(reportOf(prediction))).to.include('restart container web/app: env.MODE changes (secret)');
    expect(JSON.stringify(prediction)).not.to.match(/marker|mesh-sealed/);
  });

  it('lists the names that change and the public DNS records needed', async () => {
    const text = await told(mesh, app('web', { module: routed('www'), endpoints: { http: { reach: 'public' } } }));
    expect(text)
      .to.match(/removed +web\.hub\.internal/)
      .and.match(/added +www\.example\.org/)
      .and.include('0 containers would restart');
    expect(text).to.match(/Public DNS records needed\n +www\.example\.org +A +203\.0\.113\.1/);
  });

  it('says what would be held, refused or invalid, and that the node would stay as it is', async () => {
    const held = await predicted(mesh, { 'hub.assignment.yaml': null });
    expect(held).to.deep.include({
      nodes: [],
      troubles: [],
      held: ['removing hub from hub would leave nobody to hold mesh-ingress'],
    });
    const text = await told(mesh, { ...app('web', { env: { NOPE: '1' } }), 'bad.yaml': 'kind: [' });
    expect(text)
      .to.match(/✗ bad\.yaml:1/)
      .and.match(/✗ web\.assignment\.yaml:.*"NOPE"/)
      .and.include('0 nodes would change');
  });

  it('shows the migration that would run, and the container that stops for it', async () => {
    const db = {
      'db/module.yaml': resource('Module', 'db', {
        containers: { app: { image: 'db:1', data: { main: { path: '/data' } } } },
      }),
    };
    const own = await memoryMesh({ ...twoNodes, ...db, ...file('Assignment', 'db', { module: 'db', node: 'ace' }) });
    const text = await told(own, { 'db/migrations/001-index': '#!/bin/sh\n' });
    expect(text)
      .to.match(/run +action .*001-index/)
      .and.include('restart container db/app: it stops while a migration runs');
  });

  it('predicts what then happens, for random edits', async () => {
    const place = fc.constantFrom({ node: 'ace' }, { node: 'hub' }, { nodes: 'all' });
    const anApp = fc.record({
      place,
      image: fc.constantFrom('a:1', 'a:2'),
      mode: fc.constantFrom('x', 'y'),
      label: fc.constantFrom(undefined, 'one', 'two'),
      suspend: fc.constantFrom(false, false, true),
    });
    const appEdit = fc.tuple(fc.constantFrom('web', 'blog', 'wiki'), fc.option(anApp, { freq: 4 })).map(([name, it]) =>
      it
        ? app(name, {
            ...it.place,
            image: it.image,
            env: { MODE: it.mode },
            suspend: it.suspend,
            module: it.label && routed(it.label),
          })
        : { [`${name}.assignment.yaml`]: null },
    );
    const siteEdit = fc
      .record({ motd: fc.constantFrom('hello', 'hi'), config: fc.constantFrom('a = 1', 'a = 2') })
      .map(site);
    const nodeEdit = fc.constantFrom('203.0.113.2', '203.0.113.3').map((endpoint) => file('Node', 'ace', { endpoint }));
    const edits = fc.array(fc.oneof({ arbitrary: appEdit, weight: 4 }, siteEdit, nodeEdit), {
      minLength: 1,
      maxLength: 3,
    });
    const own = await memoryMesh({ ...twoNodes, ...proxies, ...site() });
    const seen = new Set();

    // One mesh lives through all the edits, so that each starts from another state.
    for (const parts of fc.sample(edits, {
      seed: Number(process.env.DIFF_SEED ?? 8),
      numRuns: Number(process.env.DIFF_RUNS ?? 10),
    })) {
      const edit = Object.assign({}, ...parts);
      const prediction = await predicted(own, edit);
      const before = observe(own);
      await own.save(edit);
      const after = observe(own);
      const happened = [...new Set([...before.things.keys(), ...after.things.keys()])].flatMap((thing) => {
        const [was, is] = [before.things.get(thing), after.things.get(thing)];
        const action =
          was === undefined
            ? 'add'
            : is === undefined
              ? 'remove'
              : thing.includes(' container:')
                ? 'restart'
                : 'change';
        return was === is ? [] : [`${action} ${thing}`];
      });
      const foreseen = prediction.nodes.flatMap(({ node, changes }) =>
        changes
          // A container that only changes, in its health check, keeps running under its name.
          .filter(
            ({ action, target }) =>
              target.startsWith('file:') || (target.startsWith('container:') && action !== 'change'),
          )
          .map(({ action, target }) => `${action} ${node} ${target}`),
      );
      const story = JSON.stringify(edit);
      expect(foreseen, story).to.have.members(happened);
      const renamed = Object.keys({ ...before.names, ...after.names }).filter(
        (name) => before.names[name] !== after.names[name],
      );
      expect(
        prediction.names.map(({ name }) => name),
        story,
      ).to.have.members(renamed);
      expect(prediction.held, story).to.have.members(own.holds().map(({ message }) => message));
      for (const what of happened) seen.add(what.replace(/ \w+ (\w+):.*/, ' $1'));
      await own.confirm();
    }
    expect([...seen]).to.include.members(['add container', 'restart container', 'remove container', 'change file']);
  });
});

/** What is on the machines, going by the declarations alone: each container by its name, each file by its text. */
function observe(mesh) {
  const things = new Map();
  for (const node of mesh.state.keys(declarations)) {
    for (const shape of mesh.shapes(node)) {
      if (shape.type === 'container') things.set(`${node} container:${shape.role}`, shape.name);
      if (shape.type !== 'file' || shape.path.includes('/upstreams/')) continue;
      things.set(`${node} ${shape.id.replace(/(\/config\/site\/app)-\w+/, '$1')}`, mesh.text(shape.content));
    }
  }
  const { nodes, routes } = mesh.value(names, 'mesh');
  const all = [
    ...nodes.map(({ name, address }) => [`${name}.internal`, address]),
    ...routes.map(({ name, address }) => [name, address]),
  ];
  return { things, names: Object.fromEntries(all) };
}
