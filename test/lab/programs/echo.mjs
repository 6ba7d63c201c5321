// A web server that the mesh does not run: it tells what it got, streams, and echoes on an upgraded connection.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';

let open;
const server = createServer(async (request, response) => {
  if (request.url === '/stream') return void (open = response).write('first\n');
  if (request.url === '/finish') open.end('last\n');
  const hash = createHash('sha256');
  for await (const chunk of request) hash.update(chunk);
  response.end(JSON.stringify({ headers: request.headers, sha256: hash.digest('hex') }));
});
server.on('upgrade', (_request, socket) => {
  socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
  socket.on('error', () => {}).pipe(socket);
});
server.listen(Number(process.argv[2]), '127.0.0.1');
