import { expect } from 'chai';
import { releases } from '../../../../resources/records/release.ts';
import { SlowTemplates } from '../../../../runtime/plane/reconcile/slow-templates.ts';
import { eventually } from '../../../support/eventually.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import { assigned, moduleOf, twoNodes } from '../../../support/modules.ts';

const LOOP = '{% for i in (1..1500) %}{% assign last = i %}{% endfor %}';
const env = { PLAIN: 'plain', KEY: { generate: { bytes: 4 } }, LATE: { template: `${LOOP}{{ env.PLAIN }}!` } };
const texts = {
  plain: '{{ last }} {{ env.PLAIN }} {{ env.LATE }} {{ node.name }} {{ modules.slow }} {{ seats.none | default: "-" }}',
  unread: '{% if last == 0 %}{{ env.KEY }}{% endif %}{% assign name = "PLAIN" %}{{ env[name] }}',
  secret: '{{ env.KEY | size }}',
};
const slow = (files, more = {}) =>
  moduleOf(
    'slow',
    { env: { ...env, ...more } },
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`files/etc/${name}.liquid`, LOOP + text])),
  );
const quick = (text) => moduleOf('quick', {}, { 'files/etc/quick.liquid': `{{ node.name }} ${text}` });

describe('slow templates', () => {
  let mesh, templates;
  const file = (name) => mesh.shape('ace', `file:/etc/${name}`);
  const rendered = () =>
    eventually(
      async () => {
        await mesh.settle();
        expect(mesh.ready(releases, 'slow.ace').reason).not.to.equal('Rendering');
      },
      { interval: 10, timeout: 25_000 },
    );
  beforeEach(async () => {
    mesh = await memoryMesh({ ...twoNodes, ...quick(1), ...assigned('quick') });
    templates = new SlowTemplates();
    mesh.dryRun.tools.render = templates.render;
  });
  afterEach(() => templates.stop());

  it('hold up no other edit, however long they take', async () => {
    await templates.stop();
    await mesh.save({ ...slow(texts), ...assigned('slow') });
    await mesh.save(quick(2));
    expect([mesh.ready(releases, 'slow.ace').reason, file('quick').content]).to.eql(['Rendering', 'ace 2']);
  });

  it('give the same text as if rendered at once, and a secret only where one was read', async () => {
    await mesh.save({ ...slow(texts), ...assigned('slow') });
    await rendered();
    const found = () => Object.keys(texts).map((name) => [mesh.text(file(name).content), file(name).mode]);
    expect(found()).to.eql([
      ['1500 plain plain! ace true -', '0644'],
      ['plain', '0644'],
      ['8', '0600'],
    ]);
    await mesh.save(slow(texts, { PLAIN: 'other' }));
    await rendered();
    expect(found()[1]).to.eql(['other', '0644']);
    const { revision } = mesh.value(releases, 'slow.ace');
    await templates.stop();
    await mesh.restart();
    expect(mesh.ready(releases, 'slow.ace').status, 'none is rendered twice').to.equal('True');
    mesh.dryRun.tools.render = undefined;
    await mesh.restart();
    expect(mesh.value(releases, 'slow.ace').revision).to.equal(revision);
  });

  it('say where they fail', async () => {
    await mesh.save({ ...slow({ bad: '\n{{ node.values.none }}' }), ...assigned('slow') });
    await rendered();
    expect(mesh.ready(releases, 'slow.ace')).to.deep.nested.include({ reason: 'BadTemplate', 'at.line': 2 });
  });
});
