import { expect } from 'chai';
import { freeSubnets, layoutOf, Leases, subnetOf } from '../../../appliers/container/addresses.ts';
import { overlaps } from '../../../resources/addresses.ts';

describe("containers' addresses", () => {
  const subnet = '10.208.4.0/22';

  it('fills a network with distinct addresses outside the dynamic range, and then says that it is full', () => {
    const leases = new Leases();
    const addresses = Array.from({ length: 766 }, (_, index) => leases.lease(`c${index}`, 'net', subnet));
    const { gateway, dynamic } = layoutOf(subnet);
    expect(new Set(addresses).size).to.equal(766);
    expect(addresses.filter((one) => subnetOf(one) !== subnet || one === gateway || overlaps(one, dynamic))).to.eql([]);
    expect(() => leases.lease('more', 'net', subnet)).to.throw('already has 766');
  });

  it('keeps a remembered address, unless another container has it by now', () => {
    const leases = new Leases();
    leases.claim('a', { net: '10.208.4.9' });
    leases.claim('b', { net: '10.208.4.9' });
    expect(leases.lease('a', 'net', subnet)).to.equal('10.208.4.9');
    expect(leases.lease('b', 'net', subnet)).not.to.equal('10.208.4.9');
  });

  it('does not give a released address to the next comer, though it may return to its owner', () => {
    const wanted = new Leases().lease('b', 'net', subnet);
    const leases = new Leases();
    leases.claim('a', { net: wanted });
    expect(leases.release('a')).to.eql(['net']);
    expect(leases.lease('b', 'net', subnet)).not.to.equal(wanted);
    leases.release('b');
    const own = leases.lease('c', 'net', subnet);
    leases.release('c');
    expect(leases.lease('c', 'net', subnet)).to.equal(own);
  });

  it('prefers the subnet that a network had, and leaves a pool that is taken', () => {
    expect(freeSubnets('net', [], subnet).next().value).to.equal(subnet);
    expect(freeSubnets('net', ['10.0.0.0/8'], subnet).next().value).to.match(/^172\.2[0-3]\./);
    expect([...freeSubnets('net', ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'])]).to.eql([]);
  });
});
