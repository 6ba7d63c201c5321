import { join } from 'node:path';
import { expect } from 'chai';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';
import { imported } from './imported.ts';

const service = (...lines) => `services:\n  web:\n    image: web:1\n${lines.map((line) => `    ${line}\n`).join('')}`;
const refusal = async (...args) => (await rejection(imported(...args))).message;

describe('importing a Compose file', () => {
  before('load the controllers, which the first validation does', function () {
    this.timeout(120_000);
    return imported(service());
  });

  it('writes block YAML with no default spelled out', async () => {
    const { read, files } = await imported(
      service('ports: ["8080:80"]', 'restart: always', 'init: false', 'environment: {A: no, B: 22:22}'),
    );
    expect(files).to.deep.equal(['assignments/app.yaml', 'modules/app/module.yaml', 'nodes/ace.yaml']);
    expect(read('modules/app/module.yaml').split('spec:\n')[1]).to.equal(
      '  env:\n    A: "no"\n    B: "22:22"\n  containers:\n    web:\n      image: web:1\n' +
        '  endpoints:\n    web:\n      container: web\n      port: 80\n',
    );
  });

  it('carries limits, privileges and health checks over', async () => {
    const { module, said } = await imported(
      service(
        'deploy: {resources: {limits: {memory: 1.5G, cpus: "0.5"}, reservations: {devices: [{capabilities: [gpu]}]}}}',
        'healthcheck: {test: [CMD-SHELL, "test -e $$HOME"], retries: 5, start_period: 1m30s}',
        'ulimits: {nproc: 10, nofile: {soft: 1, hard: 2}}',
        'sysctls: [net.ipv4.ip_forward=1]',
        'extra_hosts: ["old:192.0.2.7", "six=[2001:db8::1]"]',
        'user: 1000:1000',
        'cap_add: [NET_ADMIN]',
      ),
    );
    expect(module.containers.web).to.deep.equal({
      image: 'web:1',
      user: '1000:1000',
      memory: '1.5G',
      cpus: 0.5,
      gpus: 'all',
      capAdd: ['NET_ADMIN'],
      sysctls: { 'net.ipv4.ip_forward': 1 },
      ulimits: { nproc: 10, nofile: '1:2' },
      hosts: { old: '192.0.2.7', six: '2001:db8::1' },
      health: { command: 'test -e $HOME', retries: 5, startPeriod: '1m30s' },
    });
    expect(said).to.equal('');
  });

  it('publishes no port further than Compose did', async () => {
    const ports = [
      '"127.0.0.1:81:80"',
      '53:53/udp',
      '9000-9001:7000-7001',
      '"[::1]:82:82"',
      '192.0.2.1:83:83',
      '84',
      '{target: 85, published: "86"}',
      '1-2:3-9',
    ];
    const { module, assignment, notes } = await imported(service('ports:', ...ports.map((port) => `  - ${port}`)));
    expect(assignment.endpoints).to.deep.equal({
      'web-80': { reach: 'machine', port: 81 },
      'web-53-udp': { reach: 'public' },
      'web-7000': { reach: 'public', port: 9000 },
      'web-7001': { reach: 'public', port: 9001 },
      'web-82': { reach: 'machine' },
      'web-83': { reach: 'machine' },
      'web-85': { reach: 'public', port: 86 },
    });
    expect(module.endpoints['web-53-udp']).to.deep.equal({ container: 'web', port: 53, protocol: 'udp' });
    expect(['blocks', 'differs', 'dropped'].map((kind) => parseInt(notes(kind)[0]))).to.deep.equal([9, 10, 12]);
  });

  it('lists every key that it does not carry over by its line, at any depth', async () => {
    const text =
      service('Ports: [80]', 'isolation: process', 'deploy:', '  novel: 1', 'x-note: mine', 'mem_limit: lots') +
      'volumes:\n  idle:\nfuture: 1\n';
    const { notes, said } = await imported(text);
    expect(notes('dropped').map((note) => note.split(':')[0])).to.deep.equal([
      '4 web.Ports',
      '5 web.isolation',
      '7 web.deploy.novel',
      '9 web.mem_limit',
      '11 volumes.idle',
      '12 future',
    ]);
    expect(said).to.include('Did you mean "ports"? Case matters.');
  });

  it('turns binds into config or data, and volumes into data', async () => {
    const mounts = [
      './site.conf:/etc/site.conf:ro',
      './conf:/etc/conf.d',
      './data:/srv/x',
      'rows:/rows',
      '/scratch',
      '/mnt/a:/a:ro',
      'nas:/nas',
    ];
    const { module, assignment, files } = await imported({
      'compose.yaml':
        service(`volumes: [${mounts.map((it) => `"${it}"`)}, {type: tmpfs, target: /t, tmpfs: {size: 1k}}]`) +
        'volumes: {rows: , nas: {driver_opts: {type: none, o: bind, device: /mnt/nas}}}',
      'site.conf': 'a',
      'conf/b.conf': 'b',
    });
    expect(files.filter((path) => path.includes('/config/'))).to.deep.equal([
      'modules/app/config/web/etc/conf.d/b.conf',
      'modules/app/config/web/etc/site.conf',
    ]);
    expect(module.containers.web).to.deep.include({
      data: {
        data: { path: '/srv/x', noCopy: true },
        rows: { path: '/rows' },
        nas: { path: '/nas' },
        'web-scratch': { path: '/scratch' },
      },
      volumes: ['/mnt/a:/a:ro'],
      tmpfs: ['/etc/conf.d', '/t:size=1024'],
    });
    expect(assignment.data).to.deep.equal({ nas: { hostPath: '/mnt/nas' } });
  });

  it('copies a build context without what is ignored or confidential, with its target and arguments', async () => {
    const { read, files } = await imported({
      'compose.yaml':
        'services:\n  a: &a {build: {context: ., dockerfile: Prod, target: one, args: [V=a $$b]}}\n  b: *a',
      Prod: 'ARG V=1\nFROM scratch AS one\nARG V\nFROM one AS two\n',
      '.dockerignore': '*.yaml\nProd\ncache\n!cache/keep\n**/*.log',
      '.env': 'A=1',
      'cache/keep': '',
      'cache/junk': '',
      'code/x.log': '',
      'code/main': '',
    });
    expect(files.flatMap((path) => path.split('images/')[1] ?? [])).to.deep.equal([
      'a/Dockerfile',
      'a/cache/keep',
      'a/code/main',
    ]);
    expect(read('modules/app/images/a/Dockerfile')).to.equal('ARG V="a \\$b"\nFROM scratch AS one\nARG V="a \\$b"\n');
  });

  it('keeps a writable folder inside a build context as data', async () => {
    const text = 'services: {web: {build: ., volumes: ["./instance:/app/instance", "./src:/app/src"]}}';
    const { module } = await imported({ 'compose.yaml': text, Dockerfile: 'FROM scratch' });
    expect(module.containers.web.data).to.deep.equal({ instance: { path: '/app/instance', noCopy: true } });
  });

  it('suspends the assignment while something is missing that it cannot run without', async () => {
    const { assignment, notes } = await imported(
      'services:\n  web:\n    build: web\n    env_file: web.env\n    user: ${WHO:?}\n',
    );
    expect(assignment.suspend).to.equal(true);
    expect(notes('blocks').map((note) => parseInt(note))).to.deep.equal([3, 4, 5]);
  });

  it('starts a service after the one whose volumes it takes', async () => {
    const { module } = await imported({
      'compose.yaml': 'services: {a: {image: a, volumes: ["/srv/a:/a"]}, b: {image: b, volumes_from: ["a:ro"]}}',
    });
    expect(module.containers.b.dependsOn).to.deep.equal(['a']);
  });

  it('follows merges, extends, include, further files and profiles', async () => {
    const { module, notes } = await imported(
      {
        'compose.yaml': `include: [sub/db.yaml]\nx-base: &base {init: true, user: a}\nservices:
  web: {<<: *base, user: b, extends: {file: sub/base.yaml, service: base}, environment: [A=2], links: ["db:sql"]}
  tool: {image: tool, profiles: [debug]}`,
        'sub/base.yaml': 'services: {base: {image: web, command: [old], environment: {A: 1, B: 1}}}',
        'sub/db.yaml': 'services: {db: {image: "db:${V}"}}',
        'sub/.env': 'V=9',
        'prod.yaml': 'services: {web: {command: [new], environment: {B: 3}}}',
      },
      { sources: ['compose.yaml', 'prod.yaml'] },
    );
    expect(module.containers).to.deep.equal({
      db: { image: 'db:9', aliases: ['sql'] },
      web: { image: 'web', command: ['new'], user: 'b', init: true, env: { A: '2', B: '3' }, dependsOn: ['db'] },
    });
    expect(notes('dropped')).to.deep.equal(['5 tool: it runs only under a profile']);
  });

  it('reads files with a byte order mark, CRLF or UTF-16', async () => {
    const windows = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const { assignment } = await imported({
      'compose.yaml': windows(service('environment: [A, B]')),
      '.env': windows('A=é\nB=1.10\n'),
    });
    expect(assignment.env).to.deep.equal({ A: 'é', B: '1.10' });
  });

  it('overwrites nothing in a store, and takes no port or built-in name from it', async () => {
    const out = scratch({ 'machines.yaml': 'apiVersion: mesh/v1\nkind: Node\nmetadata: {name: ace}\n' });
    const text = `name: postgres\n${service('ports: ["80:80"]')}`;
    await imported(text, { out });
    expect(await refusal(text, { out })).to.include('already has the Module app');
    const second = await imported(text, { out, name: undefined });
    expect(second.assignment).to.deep.include({ module: 'postgres-app', suspend: true });
    expect(second.notes('blocks')).to.deep.equal(['5 web.ports: port 80 is not published, as app has it']);
    expect(second.files).to.not.include(join('nodes', 'ace.yaml'));
  });

  it('refuses what Compose refuses, with the place', async () => {
    expect(await refusal('services:\n\tweb: {}')).to.match(/:2:1 .*tab/);
    expect(await refusal('services:\n  web:\n    Image: a')).to.match(/:3:5 web.Image is not a key/);
    expect(await refusal(service('user: ${A'))).to.match(/:4:5 .*not a variable/);
    expect(await refusal(service('depends_on: [web]'))).to.include('cycle: web -> web');
    expect(await refusal('# nothing')).to.include('is empty');
  });
});
