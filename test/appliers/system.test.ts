import { expect } from 'chai';
import { loadFamily } from '../../appliers/family.ts';
import { detectSystem, serviceLogs, systemAppliers } from '../../appliers/system.ts';
import { scratch } from '../support/folder.ts';

describe('the system', () => {
  const releases = {
    'ID=debian\nVERSION_ID="13"': { family: 'debian', id: 'debian', version: '13' },
    'ID=linuxmint\nID_LIKE="ubuntu debian"': { family: 'debian', id: 'linuxmint' },
    "ID='manjaro'\nID_LIKE=arch": { family: 'arch', id: 'manjaro' },
    'VERSION_ID=3.22.1\nID=alpine': { family: 'alpine', id: 'alpine', version: '3.22.1', podmanServices: ['cgroups'] },
    'ID=gentoo': { id: 'gentoo' },
    '': { id: 'linux' },
  };
  for (const [release, os] of Object.entries(releases)) {
    it(`knows ${os.id} as ${os.family ?? 'no family'}`, async () => {
      const found = await detectSystem(scratch({ 'usr/lib/os-release': release }));
      const { builtInPackages: _, ...named } = found.os;
      expect([named, found.serviceManager, Boolean(found.family)]).to.eql([os, undefined, 'family' in os]);
    });
  }

  it('gives a host only the appliers that its machine has', async () => {
    const shapes = (root, system) => Object.keys(systemAppliers({ root }, system)).sort();
    const whole = {
      os: { family: 'alpine', id: 'alpine' },
      serviceManager: 'openrc',
      family: await loadFamily('alpine'),
    };
    expect(shapes('', whole)).to.eql(['container', 'package', 'service']);
    expect(shapes('', { ...whole, serviceManager: undefined })).to.eql(['container', 'package']);
    expect(shapes('', { os: { id: 'gentoo' }, serviceManager: 'openrc' })).to.eql([]);
    expect(shapes('/scratch', whole)).to.eql([]);
  });

  it("reads no other file for a service's log", () => {
    expect(() => serviceLogs({ serviceManager: 'openrc' }, '../../etc/shadow', {})).to.throw('not a name');
  });
});
