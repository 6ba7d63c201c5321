// Real programs from Debian and conda-forge on BusyBox, with the users, volumes and signals of their makers' images.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { core, withArchive } from '../bases.ts';
import { cached, quote } from '../cache.ts';
import { busybox, type ImageRecipe, path, take, user } from '../image-parts.ts';
import { fromCondaForge } from '../tools.ts';

const Env = [`PATH=${path}`];
const Entrypoint = ['docker-entrypoint.sh'];
const second = 1e9;
const healthcheck = (...Test: string[]) => ({
  Test,
  Interval: 5 * second,
  Timeout: 10 * second,
  StartPeriod: 120 * second,
  Retries: 3,
});

export const appImages = {
  miniflux: {
    repository: 'miniflux/miniflux',
    tags: ['2.2'],
    config: {
      Cmd: ['/usr/bin/miniflux'],
      Env: [...Env, 'LISTEN_ADDR=0.0.0.0:8080'],
      User: '65534',
      ExposedPorts: { '8080/tcp': {} },
      Healthcheck: healthcheck('CMD', '/usr/bin/miniflux', '-healthcheck', 'auto'),
    },
    fill: async () => `${await start()}${take('/usr/bin/miniflux')}`,
    next: { tag: '2.2-next' },
  },
  mariadb: {
    tags: ['11'],
    config: {
      Entrypoint,
      Cmd: ['mariadbd'],
      Env,
      ExposedPorts: { '3306/tcp': {} },
      Volumes: { '/var/lib/mysql': {} },
    },
    fill: mariadb,
    next: { tag: '11-next' },
  },
  wordpress: {
    tags: ['6-fpm'],
    config: {
      Entrypoint,
      Cmd: ['php-fpm'],
      Env,
      WorkingDir: '/var/www/html',
      ExposedPorts: { '9000/tcp': {} },
      Volumes: { '/var/www/html': {} },
      StopSignal: 'SIGQUIT',
    },
    fill: wordpress,
    next: { tag: '6-fpm-next' },
  },
  nginx: {
    tags: ['1'],
    config: { Cmd: ['nginx', '-g', 'daemon off;'], Env, ExposedPorts: { '80/tcp': {} }, StopSignal: 'SIGQUIT' },
    fill: nginx,
  },
  gitea: {
    repository: 'gitea/gitea',
    tags: ['1.25.4-rootless'],
    config: {
      Entrypoint,
      Cmd: ['gitea', 'web', '--config', '/etc/gitea/app.ini'],
      Env: [...Env, 'HOME=/var/lib/gitea/git', 'GITEA_WORK_DIR=/var/lib/gitea'],
      User: '1000:1000',
      WorkingDir: '/var/lib/gitea',
      ExposedPorts: { '3000/tcp': {} },
      Volumes: { '/var/lib/gitea': {}, '/etc/gitea': {} },
      Healthcheck: healthcheck('CMD-SHELL', 'wget -qO /dev/null http://127.0.0.1:3000/api/healthz'),
    },
    fill: gitea,
    next: { tag: '1.25.5-rootless', fill: () => giteaRelease('1.25.5') },
  },
} satisfies Record<string, ImageRecipe>;

/** BusyBox in `$tree`, and in `$root` a Debian that has the programs of all these images. */
async function start(): Promise<string> {
  const install = `apt-get -qy --no-install-recommends install mariadb-server-core mariadb-client-core nginx git gosu \\
      php8.4-fpm php8.4-mysql php8.4-xml php-getid3 libjs-cropper libjs-lodash libjs-underscore \\
      systemd-standalone-tmpfiles
    cd /tmp && apt-get -q download miniflux wordpress wordpress-theme-twentytwentyfive
    for deb in *.deb; do dpkg-deb --extract "$deb" /; done`;
  const below = await core();
  const layers = [await cached('app-programs', withArchive(below, '$out', install)), ...below];
  return `${await busybox()}
    root=$work/root && mkdir "$root" "$work"/{upper,overlay}
    mount -t overlay overlay -o "lowerdir=${layers.join(':')},upperdir=$work/upper,workdir=$work/overlay" "$root"
    mount -t proc proc "$root/proc"`;
}

/** Copies a file of the folder `files` beside this one. */
function add(file: string, to: string): string {
  const text = readFileSync(join(import.meta.dirname, 'files', file), 'utf8');
  return `printf %s ${quote(text)} | install -D -m ${text.startsWith('#!') ? 755 : 644} /dev/stdin "$tree${to}"`;
}

async function mariadb(): Promise<string> {
  return `${await start()}
    ${take(`/usr/sbin/{mariadbd,gosu} /usr/bin/{mariadb,mariadb-install-db,my_print_defaults}
      /usr/share/mariadb/{*.sql,english,charsets}`)}
    ${user('mysql', 999, '/var/lib/mysql', '/run/mysqld')}
    ${add('mariadb.cnf', '/etc/mysql/my.cnf')}
    ${add('mariadb-entrypoint.sh', '/usr/local/bin/docker-entrypoint.sh')}
    ${add('mariadb-healthcheck.sh', '/usr/local/bin/healthcheck.sh')}`;
}

async function wordpress(): Promise<string> {
  const extensions = ['mysqlnd', 'mysqli', 'ctype', 'fileinfo', 'iconv', 'xml', 'dom', 'opcache'];
  return `${await start()}
    ${take(`/usr/sbin/php-fpm8.4 /usr/lib/php/*/{${extensions}}.so /usr/share/zoneinfo/{UTC,Etc}`)}
    ln -s php-fpm8.4 "$tree/usr/sbin/php-fpm"
    mkdir -p "$tree"/{etc/php/8.4/fpm,usr/src}
    printf 'extension=%s\\n' ${extensions.join(' ')} | sed '/opcache/s/^/zend_/' >"$tree/etc/php/8.4/fpm/php.ini"
    chroot "$root" sh -c 'rm /usr/share/wordpress/wp-config.php; find -L /usr/share/wordpress -type l -delete'
    chroot "$root" tar -chC /usr/share wordpress | tar -xC "$tree/usr/src"
    ${user('www-data', 33, '/var/www/html')}
    ${add('php-fpm.conf', '/etc/php/8.4/fpm/php-fpm.conf')}
    ${add('wp-config.php', '/usr/src/wordpress/wp-config.php')}
    ${add('wordpress-entrypoint.sh', '/usr/local/bin/docker-entrypoint.sh')}`;
}

async function nginx(): Promise<string> {
  return `${await start()}
    ${take('/usr/sbin/nginx /etc/nginx/{mime.types,fastcgi_params}')}
    mkdir -p "$tree"/{run,var/lib/nginx,etc/nginx/conf.d}
    ${user('nginx', 101)}
    ${add('nginx.conf', '/etc/nginx/nginx.conf')}`;
}

async function gitea(): Promise<string> {
  return `${await start()}
    ${take('/usr/bin/{git,bash} /usr/share/git-core/templates /usr/lib/*/lib{dl.so.2,pthread.so.0,resolv.so.2,m.so.6}')}
    for name in upload-pack receive-pack; do ln -s git "$tree/usr/bin/git-$name"; done
    ${giteaRelease('1.25.4')}
    ${user('git', 1000, '/var/lib/gitea/git', '/var/lib/gitea', '/etc/gitea')}
    ${add('gitea-entrypoint.sh', '/usr/local/bin/docker-entrypoint.sh')}`;
}

function giteaRelease(version: string): string {
  return `${fromCondaForge(`$work/gitea-${version}`, `gitea=${version}`, '--no-deps')}
    install -D "$work/gitea-${version}/bin/gitea" "$tree/usr/local/bin/gitea"`;
}
