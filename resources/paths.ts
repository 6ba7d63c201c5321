const HOME = '/var/lib/mesh';

/** Where things live on a node. */
export const hostPaths = {
  home: HOME,
  /** The host's own: its identity, `desired.json`, its inventory, originals and content. */
  state: `${HOME}/host`,
  /** Made by the host, and never sent anywhere: base64, and PKCS #8 in PEM. */
  wireguardKey: `${HOME}/keys/wireguard.key`,
  tlsKey: `${HOME}/keys/tls.key`,
  dataOf: (id: string): string => `${HOME}/data/${id}`,
  data: (id: string, name: string): string => `${HOME}/data/${id}/${name}`,
  /** Holds a folder for each volume that a container's image declares and its module does not. */
  volumes: (id: string, container: string): string => `${HOME}/data/${id}/.volumes/${container}`,
  /** Holds a file for each image that the host pulled, named by its id, with a line for each name that it pulled. */
  pulled: `${HOME}/host/pulled-images.v1`,
  /** An instance's executables and build folders. */
  module: (id: string): string => `${HOME}/modules/${id}`,
  /** What is mounted into one container of one release. */
  config: (id: string, container: string, revision: string): string => `${HOME}/config/${id}/${container}-${revision}`,
  /** The configuration of the mesh's own resolver, proxy, tunnel and filter. */
  etc: (name: string): string => `/etc/mesh/${name}`,
};

/** The name of a volume's folder, from its path in the container. No name starts with a dot. */
export function volumeName(target: string): string {
  return encodeURIComponent(target.slice(1)).replace(/^\./, '%2E');
}

/** Our services, in the order in which they start at boot. The runtime comes before the proxy. */
export const serviceNames = {
  filter: 'mesh-filter',
  overlay: 'mesh-overlay',
  resolver: 'mesh-resolver',
  proxy: 'mesh-proxy',
  host: 'mesh-host',
};
