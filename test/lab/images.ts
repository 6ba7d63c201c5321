// Nothing can be pulled in the lab, so these stand in for the images of the same names, made of Debian's packages.
import { join } from 'node:path';
import { core } from './bases.ts';
import { cached, quote } from './cache.ts';

export type ImageName = keyof typeof images;

const path = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const images = {
  busybox: {
    tags: ['latest', '1'],
    config: { Cmd: ['sh'], Env: [`PATH=${path}`] },
    fill: async () => busybox((await core())[0]!),
  },
};

/** An archive for `docker load` and `podman load`, and the first of its tags. */
export async function image(name: ImageName): Promise<{ archive: string; tag: string }> {
  const { config, fill } = images[name];
  const tags = images[name].tags.map((tag) => `docker.io/library/${name}:${tag}`);
  const description = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    created: '2025-01-01T00:00:00Z',
    config,
    rootfs: { type: 'layers', diff_ids: ['sha256:LAYER'] },
    history: [{ created: '2025-01-01T00:00:00Z', created_by: 'lab' }],
  };
  const recipe = `
    tree=$work/tree && mkdir "$tree"
    ${await fill()}
    cd "$work"
    tar --numeric-owner -C "$tree" -cf layer.tar .
    echo ${quote(JSON.stringify(description))} | sed "s/LAYER/$(sha256sum layer.tar | cut -c -64)/" >config.json
    echo ${quote(JSON.stringify([{ Config: 'config.json', RepoTags: tags, Layers: ['layer.tar'] }]))} >manifest.json
    tar -cf "$out/image.tar" manifest.json config.json layer.tar`;
  return { archive: join(await cached(`image-${name}`, recipe), 'image.tar'), tag: tags[0]! };
}

function busybox(debian: string): string {
  return `
    mkdir -p "$tree"/{bin,etc,root,home,var/www,usr/bin} && mkdir -m 1777 "$tree/tmp"
    cp ${debian}/usr/bin/busybox "$tree/bin/"
    chroot "$tree" /bin/busybox --list | grep -vx busybox | while read -r name; do ln -s busybox "$tree/bin/$name"; done
    ln -s /bin/env "$tree/usr/bin/env"
    printf 'root:x:0:0::/root:/bin/sh\\nnobody:x:65534:65534::/home:/bin/false\\n' >"$tree/etc/passwd"
    printf 'root:x:0:\\nnogroup:x:65534:\\n' >"$tree/etc/group"`;
}
