import { expect } from 'chai';
import { checkIds } from '../../../../resources/checks.ts';
import { examine } from '../../../../runtime/plane/doctor/examine.ts';
import { renderResults } from '../../../../runtime/cli/doctor/report.ts';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';

const holding = (module, seat) => resource('Assignment', module, { module, nodes: 'all', holds: [seat] });
const app = { requires: { 'postgres-database': { env: { DB: 'host' } } }, containers: { app: { image: 'busybox' } } };
const store = {
  'hub.yaml': resource('Node', 'hub', { endpoint: '203.0.113.1', address: '10.99.0.1' }),
  'ace.yaml': resource('Node', 'ace', { address: '10.99.0.2' }),
  'bee.yaml': resource('Node', 'bee', { address: '10.99.0.3' }),
  'wireguard.yaml': holding('wireguard', 'mesh-overlay'),
  'nftables.yaml': holding('nftables', 'mesh-filter'),
  'dnsmasq.yaml': holding('dnsmasq', 'mesh-resolver'),
  'forwarding.yaml': resource('Assignment', 'hub', { module: 'hub', node: 'hub', holds: ['mesh-hub'] }),
  'db.yaml': resource('Assignment', 'db', { module: 'postgres', node: 'ace', endpoints: { sql: { reach: 'mesh' } } }),
  'app.yaml': resource('Assignment', 'app', { module: app, node: 'bee', team: 'shop' }),
};

describe('doctor', () => {
  let mesh;
  before(async () => (mesh = await memoryMesh(store)));

  /** Nodes on which everything passes, but for the subjects given a verdict. */
  async function examined(verdicts = {}, only = undefined, off = undefined) {
    const calls = [];
    const run = async (node, id, args) => {
      calls.push([node, ...args].join(' '));
      const subjects = id === checkIds.names ? ['-', 'bridge'] : args[0] === 'reach' ? args.slice(2) : [args[2]];
      return { stdout: subjects.map((subject) => `${verdicts[subject] ?? 'ok'} ${subject}\n`).join(''), stderr: '' };
    };
    const results = await examine({ state: mesh.state, run, answers: async (node) => node !== off }, only);
    return {
      calls,
      results,
      faults: results.filter(({ status }) => status === 'failed').map(({ check, layer }) => `${check} ${layer}`),
    };
  }

  it("tries every node's paths, and each provision from its consumer's network", async () => {
    const { calls, results } = await examined();
    expect(calls).to.include.members([
      'ace reach overlay 10.99.0.3 10.99.0.1',
      'bee connect mesh-shop ace.internal 5432',
    ]);
    expect(renderResults(results)).to.match(/Nothing is at fault\.\n$/);
  });

  it('names the layer at fault', async () => {
    const faultsOf = async (verdicts) => (await examined(verdicts, 'bee')).faults;
    expect(await faultsOf({ bridge: 'runtime' })).to.deep.equal(['names runtime']);
    expect(await faultsOf({ '10.99.0.1': 'handshake' })).to.deep.equal(['reach tunnel']);
    expect(await faultsOf({ '10.99.0.2': 'beyond', 'ace.internal': 'silent' })).to.deep.equal([
      'reach hub',
      'provision tunnel',
    ]);
    expect(await faultsOf({ 'ace.internal': 'silent' })).to.deep.equal(['provision filter']);
    expect(await faultsOf({ 'ace.internal': 'refused' })).to.deep.equal(['provision provider']);
  });

  it('does not take a check that printed nothing for one that passed', async () => {
    const run = async () => ({ stdout: '', stderr: 'no sh' });
    const results = await examine({ state: mesh.state, run, answers: async () => true }, 'ace');
    expect(results.map(({ status }) => status)).to.deep.equal(['failed', 'failed']);
    expect(results[0].message).to.include('no sh');
  });

  it('suggests the node that was meant', async () => {
    expect(await examined({}, 'acr').catch((error) => error)).to.include({ exitCode: 1, fix: 'Did you mean "ace"?' });
  });

  it('blames no filter for a node that is off', async () => {
    const { faults } = await examined({ '10.99.0.2': 'beyond', 'ace.internal': 'silent' }, undefined, 'ace');
    expect(faults).to.deep.equal(['link link', 'reach link', 'provision link', 'reach link']);
  });

  it('calls no node that is disconnected', async () => {
    const { calls, faults } = await examined({}, 'ace', 'ace');
    expect([calls, faults]).to.deep.equal([[], ['link link']]);
  });
});
