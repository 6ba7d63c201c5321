// Builds ahead what the lab tests would otherwise build on first use.
import { layersOf, nodeLayer } from './bases.ts';
import { installPrograms } from './computer.ts';
import { image } from './images.ts';
import { debianPackages } from './packages.ts';
import { tool } from './tools.ts';
import { variants } from './variants.ts';

await installPrograms();
const builds = await Promise.allSettled([
  nodeLayer(),
  layersOf({ runtime: 'docker', resolved: true }),
  layersOf({ runtime: 'podman' }),
  layersOf({ base: 'openrc', runtime: 'podman' }),
  layersOf({ runtime: 'docker', packages: ['docker-compose'] }),
  layersOf({ os: 'fedora', dnf5: true }),
  layersOf({ os: 'fedora', runtime: 'podman' }),
  ...Object.values(variants).map(layersOf),
  debianPackages({}, ['docker.io']),
  debianPackages({ runtime: 'docker' }, ['docker-buildx']),
  image('busybox'),
  image('postgres'),
  image('registry'),
  image('miniflux'),
  image('mariadb'),
  image('wordpress'),
  image('nginx'),
  image('gitea'),
  tool('pebble'),
  tool('caddy'),
]);
const failures = new Set(builds.flatMap((build) => (build.status === 'rejected' ? [build.reason.message] : [])));
failures.forEach((message) => console.error(message));
process.exitCode = failures.size > 0 ? 1 : 0;
