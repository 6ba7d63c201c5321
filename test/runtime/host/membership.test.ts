import { expect } from 'chai';
import { busyOf } from '../../../runtime/host/membership.ts';

describe('what a machine counts as having been doing', () => {
  const on = (family) => ({ family, id: family ?? 'gentoo' });

  it('is what it did when it joined', () => {
    expect(busyOf({ busy: ['nginx listens on port 80'], family: 'fedora' }, on('fedora'))).to.have.length(1);
    for (const family of ['debian', 'arch', 'alpine', undefined]) expect(busyOf({ busy: [] }, on(family))).to.eql([]);
  });

  it('includes its time as a partial host, so that it is adopted once its OS is known', () => {
    expect(busyOf({ busy: [] }, on('fedora'))).to.eql(['it joined as a partial host']);
  });

  it('does not include that time while it still is a partial host', () => {
    expect(busyOf({ busy: [] }, on('fedora'), '/home/me/root')).to.eql([]);
  });
});
