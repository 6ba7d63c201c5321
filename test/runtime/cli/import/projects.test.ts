import { expect } from 'chai';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';
import { imported } from './imported.ts';

const services = (fields, rest = {}) =>
  JSON.stringify({
    services: Object.fromEntries(Object.entries<object>(fields).map(([name, it]) => [name, { image: 'any', ...it }])),
    ...rest,
  });

describe('importing Compose projects', () => {
  before('load the controllers, which the first validation does', function () {
    this.timeout(120_000);
    return imported(services({ web: {} }));
  });

  it('keeps a project apart, even from a network of its own name', async () => {
    const text = services({ web: { networks: ['app', 'default'] } }, { networks: { app: { external: true } } });
    expect((await imported(text)).assignment).to.deep.include({ team: 'app-2', joins: ['app'] });
    expect((await imported(services({ web: {} }), { name: 'default' })).assignment.team).to.equal('default-2');
  });

  it('shares the network that Compose names after a project, if another has joined it', async () => {
    const out = scratch();
    const guest = services({ web: {} }, { networks: { default: { external: true, name: 'base_default' } } });
    await imported(guest, { out });
    const { module, assignment, said } = await imported(services({ db: {} }, { name: 'base' }), { out, name: 'base' });
    expect(assignment).to.deep.include({ team: 'base', joins: ['base-default'] });
    expect(module.containers.db.networks).to.deep.equal(['base-default']);
    expect(said).to.include('with app');
  });

  it('lets a lone container find itself, if it calls itself by name', async () => {
    const web = { container_name: 'site', healthcheck: { test: 'curl http://site/up' } };
    const { module } = await imported(services({ web }));
    expect(module.containers.web).to.deep.include({ networks: ['default', 'own'], aliases: ['site'] });
  });

  it('keeps fixed addresses, and refuses those that no container can have', async () => {
    const at = (ipv4_address) => ({ networks: { dns: { ipv4_address } } });
    const networks = { dns: { name: 'dns', ipam: { config: [{ subnet: '172.30.0.0/29' }] } } };
    const { module, notes } = await imported(services({ a: at('172.30.0.2'), b: at('10.0.0.1') }, { networks }));
    expect(module.networks).to.deep.equal({ dns: { subnet: '172.30.0.0/29' } });
    expect(module.containers.a.addresses).to.deep.equal({ dns: '172.30.0.2' });
    expect(notes('dropped').join()).to.include('not in 172.30.0.0/29');
    const text = services({ a: at('172.30.0.1'), b: at('172.30.0.3'), c: at('172.30.0.3') }, { networks });
    expect((await rejection(imported(text))).message)
      .to.include('is no address')
      .and.include('is that of b too');
  });

  it('asks for the variable where a value is not valid without it', async () => {
    const { notes } = await imported(services({ web: { user: '${PUID}:${PGID}', cpus: 'many' } }));
    expect(notes('needs').join()).to.include('PUID is not set').and.include('is not a user');
    expect(notes('dropped').join()).to.include('web.cpus').and.not.include('web.user');
  });

  it('pulls an image whose build context is remote', async () => {
    const { module, assignment } = await imported(services({ web: { build: 'https://example.org/web.git' } }));
    expect([module.containers.web, assignment.suspend]).to.deep.equal([{ image: 'any' }, undefined]);
  });

  it('lets no container out that had no way out', async () => {
    const text = services(
      { a: {}, b: { network_mode: 'none' }, c: { network_mode: 'container:vpn' } },
      { networks: { default: { internal: true } } },
    );
    const { module, assignment } = await imported(text);
    expect(module.networks).to.deep.equal({ inside: { internal: true }, 'b-alone': { internal: true } });
    expect(module.containers.a.networks).to.deep.equal(['inside']);
    expect(assignment.suspend).to.equal(true);
  });

  it('runs once what is meant to end, and alone what two could spoil', async () => {
    const { module } = await imported(
      services({
        job: { expose: [1], healthcheck: { test: 'true' } },
        web: { depends_on: { job: { condition: 'service_completed_successfully' } } },
        'db-init': {},
        'web-setup': { restart: 'always' },
        bot: { container_name: 'bot' },
        files: { volumes: ['/srv/files:/files'] },
      }),
    );
    const having = (key) => Object.keys(module.containers).filter((name) => module.containers[name][key]);
    expect(having('once')).to.deep.equal(['job', 'db-init']);
    expect(having('singleton')).to.deep.equal(['bot', 'files']);
  });

  it('carries settings that depend on each other, and long ranges of ports', async () => {
    const web = {
      memswap_limit: '2g',
      deploy: { resources: { limits: { memory: '1g', pids: 50 } } },
      cpu_quota: 50_000,
      healthcheck: { interval: '1m' },
      logging: { driver: 'local', options: { 'max-file': 2 } },
      ports: ['20000-21099:10000-11099/udp'],
    };
    const { module, assignment, said } = await imported(services({ web, db: { healthcheck: { disable: true } } }));
    expect(module.containers).to.deep.equal({
      web: {
        ...{ image: 'any', memory: '1g', memorySwap: '2g', pidsLimit: 50, cpus: 0.5, health: { interval: '1m' } },
        logging: { driver: 'local', options: { 'max-file': '2' } },
      },
      db: { image: 'any', health: 'none' },
    });
    expect(Object.values<{ port: string }>(module.endpoints).map(({ port }) => port)).to.deep.equal([
      '10000-11023',
      '11024-11099',
    ]);
    expect(assignment.endpoints['web-11024-udp']).to.deep.equal({ reach: 'public', port: 21_024 });
    expect(said).to.equal('');
  });

  it('gives a written folder its content, for all that mount it', async () => {
    const { module, read, notes } = await imported({
      'compose.yaml': services({ a: { volumes: ['./pages:/a:ro'] }, b: { volumes: ['./pages:/etc/b'] } }),
      'pages/.hidden/x.liquid': '{{ kept }} password=hunter2',
      'pages/.git/HEAD': '',
    });
    expect(module.containers.a.data.pages).to.include({ path: '/a', readOnly: true, noCopy: true });
    expect(module.containers.b.data.pages).to.include({ path: '/etc/b', noCopy: true });
    expect(read('modules/app/data/pages/.hidden/x.liquid')).to.include('{{ kept }}');
    expect(notes('plain')).to.have.length(1);
    expect(notes('dropped').join()).to.include('.git in ./pages could not be copied');
  });

  it('does not start on an empty directory in place of data that it cannot copy', async () => {
    const text = services({ db: { volumes: ['./rows:/rows'] } });
    for (const files of [{ 'rows/PG_VERSION': '17' }, { 'rows/large': Buffer.alloc(17 * 2 ** 20) }]) {
      const { assignment, said } = await imported({ 'compose.yaml': text, ...files });
      expect(assignment.suspend).to.equal(true);
      expect(said).to.include('--adopt');
    }
  });
});
