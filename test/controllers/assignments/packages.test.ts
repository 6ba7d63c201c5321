import { expect } from 'chai';
import { osFamilyNames } from '../../../resources/os-families.ts';
import { instances } from '../../../resources/records/instance.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { osOf } from '../../support/os.ts';

const assign = (name, module, more = {}) => resource('Assignment', name, { module, node: 'ace', ...more });
const meshOf = (os, files, more = {}) =>
  memoryMesh({ 'ace.yaml': resource('Node', 'ace'), ...files }, { profiles: { ace: { os, ...more } } });
const tools = (...packages) => ({ 'tools.yaml': assign('tools', { packages }) });
const installed = (mesh) => mesh.shapes('ace', 'package').map(({ name }) => name);
const verdict = (mesh) => mesh.ready(instances, 'tools.ace');
// A host of a later release may know a family that this control plane does not.
const later = { family: 'suse', id: 'opensuse-leap' };

describe("a package with no name for a node's OS", () => {
  for (const family of ['debian', 'arch', 'alpine']) {
    it(`is skipped on ${family}`, async () => {
      const other = family === 'arch' ? { debian: 'other' } : { arch: 'other' };
      expect(installed(await meshOf({ family, id: family }, tools('git', other)))).to.eql(['git']);
    });
  }

  it('is a refusal on any later family, with the way out', async () => {
    const mesh = await meshOf(later, tools('git', { debian: 'dnsutils', arch: 'bind' }));
    expect(installed(mesh)).to.eql([]);
    expect(verdict(mesh)).to.deep.include({
      reason: 'UnnamedPackage',
      message: 'tools has no name on suse, which ace runs, for its package {debian: dnsutils, arch: bind}.',
      fix: 'Add `default: NAME` to that package, or `default: none` if it needs none there.',
    });
    expect(verdict(mesh).at.path.slice(-2)).to.eql(['packages', 1]);
  });

  it('takes the default, and `none` installs nothing', async () => {
    const files = tools({ debian: 'none', default: 'bind' }, { debian: 'apt-file', default: 'none' });
    expect(installed(await meshOf(later, files))).to.eql(['bind']);
    expect(installed(await meshOf({ family: 'debian', id: 'debian' }, files))).to.eql(['apt-file']);
  });

  it('leaves the last good version in place when an edit adds it', async () => {
    const mesh = await meshOf(later, tools('git'));
    await mesh.save(tools({ debian: 'dnsutils' }));
    expect([verdict(mesh).reason, installed(mesh)]).to.eql(['UnnamedPackage', ['git']]);
  });

  it("is not looked up among the built-in modules' names", async () => {
    const os = { ...later, builtInPackages: { dnsutils: ['bind'] } };
    expect(verdict(await meshOf(os, tools({ debian: 'dnsutils' }))).reason).to.equal('UnnamedPackage');
  });
});

describe('the built-in modules', () => {
  const modules = {
    runtime: {},
    authority: {},
    dnsmasq: { holds: ['mesh-resolver'] },
    wireguard: { holds: ['mesh-overlay'] },
    nftables: { holds: ['mesh-filter'] },
    caddy: { holds: ['mesh-proxy'] },
  };
  const files = Object.fromEntries(Object.entries(modules).map(([it, more]) => [`${it}.yaml`, assign(it, it, more)]));

  for (const family of osFamilyNames) {
    it(`are admitted on ${family}, and declare each package that their shapes need`, async () => {
      const mesh = await meshOf(await osOf(family), files, { runtime: undefined });
      for (const name of Object.keys(modules)) {
        expect(mesh.ready(instances, `${name}.ace`).reason, name).to.equal('Admitted');
      }
      const needed = mesh.shapes('ace').flatMap(({ needs = [] }) => needs.map(({ id }) => id));
      const packages = needed.filter((id) => id.startsWith('package:')).map((id) => id.slice('package:'.length));
      expect(packages).to.include('wireguard-tools');
      expect(installed(mesh)).to.include.members([...new Set(packages)]);
    });
  }
});
