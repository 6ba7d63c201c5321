import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import { servedAt } from '../../../../runtime/plane/api/served.ts';
import { createApiServer } from '../../../../runtime/plane/api/server.ts';
import { contract } from '../../../../runtime/protocol/api/contract.ts';
import { roles } from '../../../../runtime/protocol/api/route.ts';
import { listenOn } from '../../../../runtime/protocol/rpc/control.ts';
import { scratch } from '../../../support/folder.ts';

describe("the API's roles", () => {
  let folder, server;
  before(async () => {
    folder = scratch();
    const identify = ({ headers }) => headers.role && { role: headers.role };
    server = await listenOn(folder, 'api', createApiServer(servedAt({ store: folder, state: folder }), identify));
  });
  after(() => server.close());

  /** With a field that no route has, so that a caller who is let in gets no further than the check of the input. */
  async function statusOf(key, role) {
    const [method, path] = key.replace(/\{\w+\}/g, 'x').split(' ');
    const socketPath = join(folder, 'run/api.sock');
    const sent = request({ socketPath, method, path: `${path}?stray=1`, headers: role ? { role } : {} });
    const [response] = await once(sent.end(method === 'GET' ? undefined : '{"stray":1}'), 'response');
    return response.resume().statusCode;
  }

  it("let in the route's role and those above it, and nobody else", async () => {
    for (const [key, { role: least, mode }] of Object.entries(contract)) {
      const letIn = mode === 'duplex' ? 426 : 400;
      const expected = roles.map((_role, rank) => (rank >= roles.indexOf(least) ? letIn : 403));
      const found = await Promise.all([undefined, ...roles].map((role) => statusOf(key, role)));
      expect(found, key).to.eql([401, ...expected]);
    }
  });

  it('give a viewer nothing but reading', () => {
    const open = Object.keys(contract).filter((key) => contract[key].role === 'viewer');
    expect(open.filter((key) => !key.startsWith('GET ') || contract[key].mode === 'duplex')).to.eql([]);
  });
});
