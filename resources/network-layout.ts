// The links, files and names of a node's resolver, tunnel and filter. Controllers write these files, and the host's
// scripts read them.
import { hostPaths } from './paths.ts';
import { BRIDGE_PREFIX } from './shapes/container.ts';

/** The tunnel's link, and the one that carries the resolver's address so that names do not depend on the tunnel. */
export const linkNames = { overlay: 'mesh0', resolver: 'meshdns' };

export const RUN_FOLDER = '/run/mesh-network';

export const resolverPaths = {
  config: hostPaths.etc('resolver/dnsmasq.conf'),
  names: hostPaths.etc('resolver/names.conf'),
  /** Sets ADDRESS, SUFFIX and NAME, a name that only a node's wildcard answers. */
  settings: hostPaths.etc('resolver/settings'),
  docker: '/etc/docker/daemon.json',
  podman: '/etc/containers/containers.conf.d/mesh.conf',
};

/** The first label of NAME. */
export const CHECK_LABEL = 'mesh-check';

export const overlayPaths = {
  /** Sets ADDRESS (with the network's prefix length), PORT and HUB. */
  settings: hostPaths.etc('overlay/settings'),
  peers: hostPaths.etc('overlay/peers.conf'),
  site: hostPaths.etc('overlay/site.conf'),
};

export const filterPaths = {
  rules: hostPaths.etc('filter/rules.nft'),
  /** The other nodes' own addresses, on a node without the overlay. */
  nodes: hostPaths.etc('filter/nodes.nft'),
};

export const TABLE = 'inet mesh';

export const CONTAINER_BRIDGES = [`${BRIDGE_PREFIX}*`, 'docker0', 'docker_gwbridge', 'br-*', 'podman*', 'cni-*'];
/** What arrives on these comes from the machine's own containers and guests. */
export const LOCAL_BRIDGES = [...CONTAINER_BRIDGES, 'virbr*', 'lxcbr*', 'lxdbr*', 'incusbr*'];
