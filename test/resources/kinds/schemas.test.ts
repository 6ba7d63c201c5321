import { expect } from 'chai';
import { splitWords } from '../../../resources/schema/argv.ts';
import { kindOf } from '../../../resources/kinds/index.ts';
import { schemas } from '../../../resources/schema/schemas.ts';

const container = (fields) => schemas.Module.parse({ containers: { app: { image: 'web', ...fields } } }).containers.app;
const refused = (spec) => !schemas.Module.safeParse(spec).success;

describe('the kinds', () => {
  it('gives a Mesh its defaults, and leaves open what depends on the node', () => {
    expect(schemas.Mesh.parse({})).to.include({ suffix: 'internal', network: '10.99.0.0/16', overlayPort: 51820 });
    expect(schemas.Node.parse({})).to.deep.equal({ ingress: {}, ssh: {}, firewall: [], values: {}, taken: [] });
    expect(schemas.Node.parse({ takeOver: ['a', 'b'], taken: ['b', 'c'] })).to.deep.include({
      takeOver: ['a', 'b', 'c'],
      taken: ['a', 'b', 'c'],
    });
    expect(schemas.Node.safeParse({ takeOver: ['a'], taken: 3 }).success).to.equal(false);
  });

  it('turns durations into milliseconds and sizes into bytes', () => {
    expect(container({ stopGracePeriod: '1m30s', memory: '512Mi', shmSize: '1.5g', cpus: '0.50' })).to.include({
      stopGracePeriod: 90_000,
      memory: 536_870_912,
      shmSize: 1_610_612_736,
      cpus: 0.5,
    });
  });

  it('reads the short and the long form of mounts alike', () => {
    const short = container({ volumes: ['/srv//a/:/a:ro'], devices: ['/dev/dri:rw'] });
    const volumes = [{ type: 'bind', source: '/srv/a', target: '/a', readOnly: true }];
    expect(container({ volumes, devices: [{ source: '/dev/dri', permissions: 'rw' }] })).to.deep.equal(short);
    expect(short.volumes).to.deep.equal([{ source: '/srv/a', target: '/a', readOnly: true }]);
  });

  it('splits a command into words and expands nothing', () => {
    expect(splitWords(`sh -c 'echo "$A"' "b \\"c\\" \\d" e\\ f ''`)).to.deep.equal([
      'sh',
      '-c',
      'echo "$A"',
      'b "c" \\d',
      'e f',
      '',
    ]);
    expect(splitWords('echo "open')).to.equal(undefined);
  });

  it('runs a health command that is a string in a shell', () => {
    expect(container({ health: { command: 'a || b' } }).health.command).to.deep.equal(['/bin/sh', '-c', 'a || b']);
    expect(container({ health: { command: ['CMD', 'a', 'b'] } }).health.command).to.deep.equal(['a', 'b']);
    expect(container({ health: { tcp: true, port: 80 } }).health).to.deep.equal({ tcp: 80, port: 80 });
  });

  it('refuses a package name that a package manager would read as more than a name', () => {
    for (const name of ['git-', '-y', '--force', 'a b', 'a;b', 'a=1', 'a*', '!a', 'a@edge', '../a', 'a\nb', '']) {
      expect(refused({ packages: [name] }), name).to.equal(true);
    }
    expect(refused({ packages: ['g++', 'libstdc++6', 'python3.11', 'py3-yaml'] })).to.equal(false);
  });

  it('refuses paths, users and images that could pass for something else', () => {
    const hostile = [
      { image: '--privileged' },
      { image: 'a b' },
      { user: '-u' },
      { workingDir: '/a/../b' },
      { volumes: ['/a\n:/b'] },
    ];
    for (const fields of hostile) {
      expect(refused({ containers: { app: { image: 'web', ...fields } } }), JSON.stringify(fields)).to.equal(true);
    }
    expect(refused({ daemon: { user: 'a\nExecStart=/x' } })).to.equal(true);
    expect(refused({ files: { '../etc/x': {} } })).to.equal(true);
  });

  it('knows a kind in the singular or plural, in any case', () => {
    expect(['node', 'NODES', 'meshes', 'Assignments', 'pod'].map(kindOf)).to.deep.equal([
      'Node',
      'Node',
      'Mesh',
      'Assignment',
      undefined,
    ]);
  });
});
