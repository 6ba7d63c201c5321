import { expect } from 'chai';
import { clockAhead } from '../../../../runtime/plane/link/clock.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import { app, described, description, proxies, routed, twoNodes } from '../../cli/describe/meshes.ts';

const DAY = 86_400_000;

describe("a node's clock", () => {
  const ping = (ahead) => Buffer.from(String(Date.now() + ahead));

  it('is noted once it is minutes off, and again only when that changes', () => {
    expect(clockAhead(ping(60_000), DAY)).to.equal(undefined);
    expect(clockAhead(ping(-DAY), undefined)).to.be.closeTo(-DAY, 60_000);
    expect(clockAhead(ping(DAY + 60_000), DAY)).to.equal(DAY);
    expect(clockAhead(ping(2 * DAY), DAY)).to.be.closeTo(2 * DAY, 60_000);
  });

  it('is not judged by a ping that carries no time', () => {
    for (const text of ['', 'NaN', '1e400', '9'.repeat(99)]) {
      expect(clockAhead(Buffer.from(text), DAY)).to.equal(undefined);
    }
  });

  it('is a warning while the certificates are valid by it, and trouble beyond', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...proxies, ...app('web', { module: routed('web') }) });
    const seen = async (days) => {
      await mesh.link('ace', {}, { clockAhead: mesh.dryRun.now - Date.now() + days * DAY });
      return { well: description(mesh.state, []).well, text: described(mesh) };
    };
    const slight = await seen(3);
    expect(slight.well).to.equal(true);
    expect(slight.text).to.match(/Warnings\n.*the clock of ace is \w+ (ahead of|behind) the control plane's\n/);
    for (const days of [-3, 731]) {
      const { well, text } = await seen(days);
      expect(well).to.equal(false);
      expect(text).to.match(/Trouble\n.*the clock of ace .* refuses the certificates/);
    }
  });
});
