// What the lab's images are put together from. Each part is recipe lines that fill the folder `$tree`.
import { core } from './bases.ts';

export interface ImageRecipe {
  /** By default library/NAME. */
  repository?: string;
  tags: string[];
  config: object;
  fill: () => Promise<string>;
  /** A later release in the same archive: one more layer, which has its tag in /etc/next-release. */
  next?: { tag: string; fill?: () => string };
}

export const path = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export async function busybox(): Promise<string> {
  const [debian] = await core();
  return `
    mkdir -p "$tree"/{bin,etc,root,home,var/www,usr/bin} && mkdir -m 1777 "$tree/tmp"
    cp ${debian}/usr/bin/busybox "$tree/bin/"
    chroot "$tree" /bin/busybox --list | grep -vx busybox | while read -r name; do ln -s busybox "$tree/bin/$name"; done
    ln -s /bin/env "$tree/usr/bin/env"
    printf 'root:x:0:0::/root:/bin/sh\\nnobody:x:65534:65534::/home:/bin/false\\n' >"$tree/etc/passwd"
    printf 'root:x:0:\\nnogroup:x:65534:\\n' >"$tree/etc/group"`;
}

/** Copies files and folders of `$root`, with the libraries that the programs among them load, and nothing else. */
export function take(paths: string): string {
  return `
    chroot "$root" bash -ec 'paths=$(echo ${paths.split(/\s+/).join(' ')})
      ls -d $paths
      find -L $paths -type f \\( -executable -o -name "*.so" \\) -exec ldd {} + 2>/dev/null |
        grep -oP "^\\s.*?\\K/\\S+" || true' |
      sort -u | chroot "$root" tar -ch --hard-dereference -T - | tar -xC "$tree"`;
}

/** Adds a user with a group of the same name and number, and the folders that it owns. */
export function user(name: string, id: number, ...[home = '/', ...folders]: string[]): string {
  const owned = [home, ...folders].filter((folder) => folder !== '/').map((folder) => `"$tree${folder}"`);
  return `
    echo '${name}:x:${id}:${id}::${home}:/bin/sh' >>"$tree/etc/passwd" && echo '${name}:x:${id}:' >>"$tree/etc/group"
    ${owned.length > 0 ? `install -d -o ${id} -g ${id} ${owned.join(' ')}` : ''}`;
}
