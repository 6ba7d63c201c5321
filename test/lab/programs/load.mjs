// load.mjs ADDRESS NAME [SOCKET_NAME]: sends requests until SIGTERM, then prints how often it got each answer.
// With SOCKET_NAME it also keeps one WebSocket connection echoing, and counts its end as an answer.
import { Agent, request } from 'node:https';
import { setTimeout as pause } from 'node:timers/promises';

const [host, name, socketName] = process.argv.slice(2);
const answers = {};
const count = (answer) => (answers[answer] = (answers[answer] ?? 0) + 1);
const to = (servername, headers) => ({
  host,
  servername,
  headers: { host: servername, ...headers },
  rejectUnauthorized: false,
});
let stopped = false;
process.on('SIGTERM', () => (stopped = true));

function ask(options) {
  return new Promise((resolve, reject) => {
    const sent = request({ ...to(name), timeout: 20_000, ...options }, (response) => {
      response.toArray().then((body) => resolve(`${response.statusCode} ${body.join('').trim()}`), reject);
    });
    sent.on('timeout', () => sent.destroy(new Error('timeout')));
    sent.on('error', (error) => reject(sent.reusedSocket ? new Error('on an idle connection') : error));
    sent.end(options.method === 'POST' ? 'body' : undefined);
  });
}

async function client(options) {
  while (!stopped) {
    count(await ask(options).catch((error) => `error ${error.message}`));
    await pause(20);
  }
}

if (socketName) {
  request(to(socketName, { connection: 'Upgrade', upgrade: 'websocket' }))
    .on('upgrade', (_response, socket) => {
      socket.once('data', (data) => count(`socket ${data}`)).resume();
      socket.on('close', () => count('socket closed')).write('echo');
    })
    .end();
}

const agent = new Agent({ keepAlive: true });
const clients = [{ agent }, { agent: false }, { agent, method: 'POST', path: '/cgi-bin/slow' }];
console.log('started');
Promise.all(clients.map(client)).then(() => process.stdout.write(`${JSON.stringify(answers)}\n`, () => process.exit()));
