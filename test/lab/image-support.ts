// What the tests of images and of container fields share: small images of their own, and one node to run them on.
import { assignment, node } from '../controllers/routes/stores.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';

export const idle = ['sh', '-c', 'trap "exit 0" TERM; while :; do sleep 0.1; done'];

/** Builds an image from BusyBox's, and gives its id. Podman keeps a health check only in Docker's format. */
export async function build(machine, tag, ...lines) {
  await machine.write('/tmp/context/Dockerfile', ['FROM busybox', `CMD ${JSON.stringify(idle)}`, ...lines].join('\n'));
  const options =
    machine.runtime === 'podman'
      ? ['--format=docker', '--pull=never', '--ulimit=nofile=1024:1024', '--ulimit=nproc=1024:1024']
      : ['--force-rm'];
  await machine.run([machine.runtime, 'build', ...options, '--network=none', '--tag', tag, '/tmp/context']);
  return imageId(machine, tag);
}

export async function imageId(machine, reference) {
  const { stdout } = await machine.run([machine.runtime, 'image', 'inspect', '--format={{.Id}}', reference], {
    reject: false,
  });
  return stdout.replace('sha256:', '').trim();
}

/** The running containers of an assignment's container. */
export async function containersOf(machine, name, container = 'app') {
  const { stdout } = await machine.run([
    machine.runtime,
    'ps',
    '-q',
    '--no-trunc',
    `--filter=label=mesh.role=${name}/${container}`,
  ]);
  return stdout.split('\n').filter(Boolean);
}

export async function inside(machine, role, line, options = {}) {
  const [id] = await containersOf(machine, ...role.split('/'));
  return (await machine.run([machine.runtime, 'exec', id, 'sh', '-c', line], options)).stdout;
}

/** A mesh of one node, `ace`, and short ways to use it. */
export async function oneNode(topic, runtime) {
  const lab = await openLab(topic);
  const ace = await lab.boot('ace', { runtime });
  await ace.loadImage('busybox');
  const mesh = await startMesh(lab, { store: node('ace', { endpoint: ace.address, adopted: false }), on: ace });
  await mesh.join(ace);
  const save = (name, containers, { module = {}, ...spec } = {}) =>
    mesh.save(assignment(name, { node: 'ace', team: name, module: { containers, ...module }, ...spec }));
  return {
    lab,
    ace,
    mesh,
    save,
    deploy: (name, ...rest) => save(name, ...rest).then(() => mesh.ready(`assignment/${name}`)),
    described: async (name) => (await mesh.cli('describe', 'assignment', name, { reject: false })).stdout,
    cli: async (line) => (await ace.run(`${runtime} ${line}`)).stdout,
  };
}
