import { expect } from 'chai';
import { reports } from '../../../../resources/records/link.ts';
import { releases } from '../../../../resources/records/release.ts';
import { SEAL_PREFIX } from '../../../../resources/shapes/text.ts';
import { asDot, asMermaid, together } from '../../../../runtime/cli/describe/graph/drawing.ts';
import { meshGraph } from '../../../../runtime/plane/status/graph.ts';
import { machinesOf } from '../../../../runtime/cli/describe/graph/machines.ts';
import { recordTypes } from '../../../../resources/records/index.ts';
import { Records } from '../../../../runtime/plane/status/records.ts';
import { readable } from '../../../../runtime/plane/status/declaration.ts';
import { jsonOf } from '../../../../runtime/cli/describe/text/data.ts';
import { textOf, toned } from '../../../../runtime/cli/describe/text/lines.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import { app, described, file, got, proxies, routed, twoNodes } from './meshes.ts';

const tools = {
  'tools/module.yaml': Object.values(
    file('Module', 'tools', { packages: ['git'], jobs: { gc: { schedule: '0 3 * * *' } } }),
  )[0],
  'tools/files/etc/motd': 'ours\n',
  'tools/jobs/gc': '#!/bin/sh\n',
  ...file('Assignment', 'tools', { module: 'tools', node: 'ace' }),
};

const forge = app('forge', {
  module: { ...routed('git'), requires: { 'postgres-database': { env: { DB_PASSWORD: 'password' } } } },
  endpoints: { http: { reach: 'public' } },
});

describe('describe, of one thing', () => {
  let mesh;

  before(async () => {
    const database = file('Assignment', 'db', { module: 'postgres', node: 'ace', holds: ['mesh-store'] });
    const rival = file('Assignment', 'rival', { module: 'hub', node: 'ace', holds: ['mesh-ingress'] });
    mesh = await memoryMesh({ ...twoNodes, ...proxies, ...database, ...forge, ...tools });
    const lastRun = { startedAt: Date.now() - 9000, finishedAt: Date.now() - 4000, exitCode: 3 };
    mesh.answer = (_node, { id }) =>
      id.endsWith('jobs/gc') && id.startsWith('action')
        ? { facts: { lastRun, logs: ['\x1b[2J\x1b]0;x\x07disk full\r'] } }
        : undefined;
    await mesh.save(rival);
  });

  it("shows an assignment's spec, states, endpoints, bindings and shapes", () => {
    const text = described(mesh, 'assignment', 'forge');
    expect(text)
      .to.match(/^Assignment forge: Ready\n/)
      .and.include('reach: public')
      .and.include('backend running');
    expect(text).to.match(/http +app:80\/tcp +reach public +git\.hub\.internal, git\.example\.org/);
    expect(text)
      .to.match(/postgres-database +from db\.ace/)
      .and.match(/container:mesh_forge_app_\w+ +ready +at 10\./);
  });

  it("shows a job's last result, without the control characters of its output", () => {
    const text = described(mesh, 'Assignments/tools');
    expect(text).to.match(/gc \(0 3 \* \* \*\): failed with exit code 3 \d+s ago, after 5s\n +│ .*disk full\n/);
    expect(described(mesh)).to.match(
      /! assignment\/tools: the job gc on ace ended with exit code 3[^]*mesh run tools\/gc/,
    );
    expect(text.replaceAll('\n', '')).not.to.match(/\p{Cc}/u);
  });

  it("shows a route's names, serving node, hops, certificates and DNS record, by any of its names", () => {
    const text = described(mesh, 'route', 'git.example.org');
    expect(text).to.match(
      /Internal name: +git\.hub\.internal\n +Public name: +git\.example\.org\n +Serving node: +hub/,
    );
    expect(text).to.match(
      /the proxy on hub +loaded +→ 203\.0\.113\.2:8443.*\n +the proxy on ace +loaded +→ 10\.[\d.]+:80/,
    );
    expect(text)
      .to.match(/git\.hub\.internal .*the mesh's authority, expires \d{4}/)
      .and.match(/git\.example\.org +A +203\.0\.113\.1/);
    for (const name of ['git', 'forge']) expect(described(mesh, 'route', name)).to.include('git.hub.internal');
  });

  it("shows a seat's holder and who was refused, and the chain from a refused assignment to the seat", () => {
    expect(described(mesh, 'seat', 'mesh-ingress')).to.match(/Holder: +hub on hub\n +Refused: +rival\.ace/);
    expect(described(mesh, 'seat', 'mesh-registry')).to.include('Seat mesh-registry: Vacant');
    expect(described(mesh, 'assignment', 'rival')).to.match(
      /✗ rival\.assignment\.yaml:\d+:\d+ .*\n +so release\/rival\.ace: /,
    );
  });

  it('lists the features found in a module', () => {
    expect(described(mesh, 'module', 'tools')).to.match(/packages: +git\n +files: +\/etc\/motd\n +jobs: +gc/);
    expect(described(mesh, 'module', 'hub')).to.include('flag module');
  });

  it('suggests a name that is close, and a kind', () => {
    expect(() => described(mesh, 'node', 'aec'))
      .to.throw('There is no Node "aec"')
      .with.property('fix')
      .that.includes('"ace"');
    expect(() => described(mesh, 'asignment', 'x'))
      .to.throw('no kind')
      .with.property('fix')
      .that.includes('"assignment"');
  });

  it('takes a name without its kind, and says where the kinds of kubectl are', () => {
    expect(described(mesh, 'forge')).to.match(/^Assignment forge: Ready\n/);
    const headlines = described(mesh, 'hub', 'forge.ace').match(/^\w+ [\w.]+(?=: )/gm);
    expect(headlines).to.eql(['Assignment hub', 'Node hub', 'Instance forge.ace']);
    for (const [word, fix] of Object.entries({ froge: '"forge"', pods: 'mesh get instances' }))
      expect(() => described(mesh, word))
        .to.throw(`"${word}"`)
        .with.property('fix')
        .that.includes(fix);
  });

  it('shows any record, and no secret in any of them, sealed or open', () => {
    const { KEY, DB_PASSWORD } = mesh.value(releases, 'forge.ace').env;
    const everything = [
      ...recordTypes.map(({ name }) => described(mesh, 'record', name)),
      ...['mesh', 'nodes', 'modules', 'assignments', 'instances', 'seats', 'routes'].map((kind) =>
        described(mesh, kind),
      ),
      jsonOf([
        got(mesh, 'Assignment', 'forge'),
        mesh.shapes('ace').map((shape) => readable(shape, mesh.state.content)),
      ]),
    ].join('');
    expect(everything)
      .to.include('Record backend/forge.ace, written by containers: running')
      .and.include('KEY=(secret)');
    for (const hidden of [SEAL_PREFIX, mesh.text(KEY), mesh.text(DB_PASSWORD)])
      expect(everything.includes(hidden), hidden).to.equal(false);
  });

  it('finds a record by its title and by its stored name, and shows the title', () => {
    for (const [title, stored] of Object.entries({ identity: 'vault', migrationLog: 'ledger', removalWindow: 'tally' }))
      expect(described(mesh, 'record', stored))
        .to.equal(described(mesh, 'record', title))
        .and.match(new RegExp(`^(Record ${title}/|There is no ${title} record)`));
    expect(described(mesh, 'record', 'vault/forge')).to.match(/^Record identity\/forge, written by provisions/);
  });

  it('draws the mesh, and a machine as it is defined', async () => {
    const drawing = meshGraph(new Records(mesh.state));
    expect(asDot(drawing))
      .to.include('"forge.ace" -> "db.ace" [label="postgres-database"]')
      .and.include('label="rival\\nSeatTaken", color=red');
    expect(asMermaid(drawing))
      .to.match(/^flowchart LR\n/)
      .and.match(/n\d+ -->\|"public, by hub"\| n\d+/);
    const [rollout] = await machinesOf('containers');
    expect(asMermaid(rollout)).to.include('[*] --> waiting').and.include('starting --> switching: healthy');
    const both = together('installs', await machinesOf('installs'));
    expect([asDot(both).match(/digraph|subgraph/g), asMermaid(both).match(/flowchart|subgraph/g)]).to.eql([
      ['digraph', 'subgraph', 'subgraph'],
      ['flowchart', 'subgraph', 'subgraph'],
    ]);
  });

  it('keeps showing the last good version of a resource whose file is broken', async () => {
    const own = await memoryMesh({ ...twoNodes, ...app('web') });
    await own.save(app('web', { image: 'web:2', suspend: 'perhaps' }));
    expect(described(own, 'assignment', 'web'))
      .to.match(/web\.assignment\.yaml:\d+:\d+ .*suspend/)
      .and.include('last good version')
      .and.include('image: web:1');
    expect(
      got(own, 'Assignment', 'web')
        .status.conditions.slice(0, 2)
        .map(({ type, status }) => `${type} ${status}`),
    ).to.eql(['Ready False', 'Valid False']);
  });

  it("shows a node's held conflicts as diffs, and what waits for it while it is disconnected", async () => {
    const held = {
      state: 'held',
      message: 'it would replace a file',
      facts: { diff: '@@ -1 +1 @@\n-theirs\n+ours\n' },
    };
    const own = await memoryMesh(
      { ...twoNodes, ...tools },
      { answer: (_node, { path }) => (path === '/etc/motd' ? held : undefined) },
    );
    expect(described(own, 'node', 'ace')).to.match(
      /Held conflicts\n +file:\/etc\/motd: it would replace a file\n.*\n +-theirs\n +\+ours/,
    );
    await own.link('hub', {}, { connected: false, since: Date.UTC(2026, 0, 2) });
    own.answer = (_node, { type }) => (type === 'container' ? 'pending' : undefined);
    await own.save(app('web', { node: 'hub' }));
    expect(Object.keys(own.value(reports, 'hub').shapes).join()).not.to.include('container');
    expect(described(own, 'node', 'hub'))
      .to.include('disconnected since 2026-01-02T00:00:00Z')
      .and.match(/Waiting for it\n +container:mesh_web_app_\w+ +pending/);
  });
});

describe('text for a terminal', () => {
  it('has no colour but its own', () => {
    expect(textOf([[toned('bad', 'a\x1b[32mb\x9b2J\u202e'), ' c\x07']], true)).to.equal('\x1b[31mab2J\x1b[0m c\n');
    expect(jsonOf('\x9b\x1b')).to.equal('"\\u009b\\u001b"\n');
  });
});
