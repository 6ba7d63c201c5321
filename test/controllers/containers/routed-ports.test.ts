import { createServer } from 'node:net';
import { expect } from 'chai';
import { probe } from '../../../appliers/container/probe.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

describe('a container whose health check is not on its routed port', () => {
  it('is unhealthy while nothing listens there', async () => {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const { port } = server.address();
    const healthWith = async (routed) => {
      const module = {
        containers: { app: { image: 'web:1', health: { tcp: port } } },
        endpoints: { web: { container: 'app', port: routed, route: 'web' } },
      };
      const mesh = await memoryMesh({
        'ace.yaml': resource('Node', 'ace', { endpoint: '203.0.113.2', ingress: { mode: 'edge' } }),
        'caddy.yaml': resource('Assignment', 'caddy', { module: 'caddy', node: 'ace', holds: ['mesh-proxy'] }),
        'web.yaml': resource('Assignment', 'web', { module, node: 'ace' }),
      });
      return mesh.shapes('ace', 'container')[0].health;
    };
    const closed = createServer().listen(0, '127.0.0.1');
    await new Promise((resolve) => closed.once('listening', resolve));
    const silent = closed.address().port;
    await new Promise((resolve) => closed.close(resolve));
    try {
      expect(await probe(await healthWith(port), { address: '127.0.0.1' }, 20_000)).to.equal(undefined);
      expect(await probe(await healthWith(silent), { address: '127.0.0.1' }, 20_000)).to.include(
        `port ${silent} refused`,
      );
    } finally {
      server.close();
    }
  });
});
