// Nothing can be pulled in the lab, so these stand in for the images of the same names, made of Debian's packages.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { appImages } from './apps/images.ts';
import { core, withArchive } from './bases.ts';
import { cached, quote } from './cache.ts';
import { busybox, type ImageRecipe, path } from './image-parts.ts';

export type ImageName = keyof typeof images;

const pgdata = '/var/lib/postgresql/data';

const images = {
  busybox: {
    tags: ['latest', '1'],
    config: { Cmd: ['sh'], Env: [`PATH=${path}`] },
    fill: busybox,
  },
  postgres: {
    tags: ['17', 'latest'],
    config: {
      Entrypoint: ['docker-entrypoint.sh'],
      Cmd: ['postgres'],
      Env: [`PATH=${path}:/usr/lib/postgresql/17/bin`, 'LANG=en_US.utf8', 'PG_MAJOR=17', `PGDATA=${pgdata}`],
      ExposedPorts: { '5432/tcp': {} },
      Volumes: { [pgdata]: {} },
      StopSignal: 'SIGINT',
    },
    fill: postgres,
  },
  registry: {
    tags: ['2', 'latest'],
    config: {
      Entrypoint: ['/entrypoint.sh'],
      Cmd: ['/etc/docker/registry/config.yml'],
      Env: [`PATH=${path}`],
      ExposedPorts: { '5000/tcp': {} },
      Volumes: { '/var/lib/registry': {} },
    },
    fill: registry,
  },
  ...appImages,
} satisfies Record<string, ImageRecipe>;

/** An archive for `docker load` and `podman load`, and the first of its tags. */
export async function image(name: ImageName): Promise<{ archive: string; tag: string }> {
  const { repository = `library/${name}`, tags: versions, config, fill, next }: ImageRecipe = images[name];
  const tagOf = (version: string) => `docker.io/${repository}:${version}`;
  const tags = versions.map(tagOf);
  const created = '2025-01-01T00:00:00Z';
  const describe = (...layers: string[]) =>
    quote(
      JSON.stringify({
        architecture: process.arch === 'x64' ? 'amd64' : process.arch,
        os: 'linux',
        created,
        config,
        rootfs: { type: 'layers', diff_ids: layers.map((layer) => `sha256:${layer}`) },
        history: layers.map(() => ({ created, created_by: 'lab' })),
      }),
    );
  const manifest = [{ Config: 'config.json', RepoTags: tags, Layers: ['layer.tar'] }];
  let recipe = `
    tree=$work/tree && mkdir "$tree"
    ${await fill()}
    cd "$work"
    tar --numeric-owner -C "$tree" -cf layer.tar .
    echo ${describe('LAYER')} | sed "s/LAYER/$(sha256sum layer.tar | cut -c -64)/" >config.json`;
  if (next) {
    manifest.push({ Config: 'next.json', RepoTags: [tagOf(next.tag)], Layers: ['layer.tar', 'next.tar'] });
    recipe += `
    tree=$work/next && mkdir -p "$tree/etc" && echo ${quote(next.tag)} >"$tree/etc/next-release"
    ${next.fill?.() ?? ''}
    tar --numeric-owner -C "$tree" -cf next.tar .
    echo ${describe('LAYER', 'NEXT')} |
      sed "s/LAYER/$(sha256sum layer.tar | cut -c -64)/; s/NEXT/$(sha256sum next.tar | cut -c -64)/" >next.json`;
  }
  recipe += `
    echo ${quote(JSON.stringify(manifest))} >manifest.json
    tar -cf "$out/image.tar" manifest.json config.json layer.tar${next ? ' next.json next.tar' : ''}`;
  return { archive: join(await cached(`image-${name}`, recipe), 'image.tar'), tag: tags[0]! };
}

async function postgres(): Promise<string> {
  const entrypoint = readFileSync(join(import.meta.dirname, 'postgres-entrypoint.sh'), 'utf8');
  const prepare = `groupadd -g 999 postgres && useradd -u 999 -g 999 -d /var/lib/postgresql -s /bin/bash postgres
    mkdir /etc/postgresql-common && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf
    apt-get -qy install -o Dpkg::Options::=--force-confold postgresql-17 gosu
    localedef -i en_US -f UTF-8 en_US.UTF-8
    sed -i "s/^#listen_addresses.*/listen_addresses = '*'/" /usr/share/postgresql/17/postgresql.conf.sample
    install -d -o postgres -g postgres -m 1777 /var/lib/postgresql ${pgdata}
    mkdir /docker-entrypoint-initdb.d`;
  // Every test that needs the image unpacks it, and the JIT compiler alone is a third of it.
  return `
    prepare=${quote(prepare)} mmdebstrap --variant=apt --include=passwd --dpkgopt=force-unsafe-io \\
      --customize-hook='chroot "$1" sh -ec "$prepare"' trixie "$tree"
    cd "$tree"
    rm -rf usr/lib/*/lib{LLVM,z3}* usr/lib/postgresql/17/lib/{bitcode,llvmjit*} usr/share/{doc,man,locale,i18n} dev/*
    install -d -o 999 -g 999 -m 3777 run/postgresql
    printf %s ${quote(entrypoint)} | install /dev/stdin usr/local/bin/docker-entrypoint.sh`;
}

async function registry(): Promise<string> {
  const config = {
    version: '0.1',
    storage: { cache: { blobdescriptor: 'inmemory' }, filesystem: { rootdirectory: '/var/lib/registry' } },
    http: { addr: ':5000' },
  };
  const entrypoint = `#!/bin/sh
    case $1 in
      *.yml | *.yaml) exec registry serve "$@" ;;
      serve | garbage-collect | help | -*) exec registry "$@" ;;
    esac
    exec "$@"`;
  const unpack = 'cd /tmp && apt-get -q download docker-registry && dpkg-deb --extract docker-registry_*.deb .';
  return `${await busybox()}
    ${withArchive(await core(), '$work/upper', unpack)}
    cp "$root/tmp/usr/bin/docker-registry" "$tree/bin/registry"
    for library in $(chroot "$root" ldd /tmp/usr/bin/docker-registry | grep -o '/[^ ]*'); do
      chroot "$root" cat "$library" | install -D /dev/stdin "$tree$library"
    done
    mkdir -p "$tree"/{etc/docker/registry,var/lib/registry}
    echo ${quote(JSON.stringify(config))} >"$tree/etc/docker/registry/config.yml"
    echo ${quote(entrypoint)} | install /dev/stdin "$tree/entrypoint.sh"`;
}
