#!/bin/sh
# Starts the lab's MariaDB image. On an empty volume it first makes the database and the user that its variables name.
set -eu

case $1 in -*) set -- mariadbd "$@" ;; esac
[ "$1" = mariadbd ] || exec "$@"

if [ "$(id -u)" = 0 ]; then
  chown -R mysql:mysql /var/lib/mysql
  exec gosu mysql "$0" "$@"
fi
[ -d /var/lib/mysql/mysql ] && exec "$@"

: "${MARIADB_ROOT_PASSWORD:?a new database needs it}"
text() { printf "'%s'" "$(printf %s "$1" | sed "s/[\\\\']/\\\\&/g")"; }
mariadb-install-db --skip-test-db --auth-root-authentication-method=normal --cross-bootstrap --basedir=/usr
{
  echo 'FLUSH PRIVILEGES;'
  echo "DELETE FROM mysql.global_priv WHERE user = 'root' AND host != 'localhost';"
  echo "ALTER USER root@localhost IDENTIFIED BY $(text "$MARIADB_ROOT_PASSWORD");"
  echo "CREATE USER healthcheck@'127.0.0.1';"
  if [ -n "${MARIADB_DATABASE:-}" ]; then echo "CREATE DATABASE \`$MARIADB_DATABASE\`;"; fi
  if [ -n "${MARIADB_USER:-}" ]; then
    echo "GRANT ALL ON \`$MARIADB_DATABASE\`.* TO $(text "$MARIADB_USER")@'%' IDENTIFIED BY $(text "$MARIADB_PASSWORD");"
  fi
} | mariadbd --bootstrap
exec "$@"
