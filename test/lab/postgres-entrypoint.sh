#!/bin/bash
# Starts the lab's PostgreSQL image, with the variables and the first-start behaviour that the official image documents.
set -euo pipefail

if [[ ${1:-} == -* ]]; then set -- postgres "$@"; fi
[[ ${1:-} == postgres ]] || exec "$@"

for name in POSTGRES_{PASSWORD,USER,DB,INITDB_ARGS}; do
  file=${name}_FILE
  if [[ -n ${!file:-} ]]; then export "$name=$(<"${!file}")"; fi
  unset "$file"
done
export POSTGRES_USER=${POSTGRES_USER:-postgres}
export POSTGRES_DB=${POSTGRES_DB:-$POSTGRES_USER}
method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}

mkdir -p "$PGDATA"
chmod 700 "$PGDATA" || true
if ((EUID == 0)); then
  chown -R postgres "$PGDATA" /run/postgresql
  exec gosu postgres "$0" "$@"
fi
[[ -s $PGDATA/PG_VERSION ]] && exec "$@"

if [[ -z ${POSTGRES_PASSWORD:-} && $method != trust ]]; then
  echo 'Error: a new database needs POSTGRES_PASSWORD, or POSTGRES_HOST_AUTH_METHOD=trust.' >&2
  exit 1
fi
eval "options=(${POSTGRES_INITDB_ARGS:-})"
initdb --no-sync --username="$POSTGRES_USER" --pwfile=<(echo "${POSTGRES_PASSWORD:-}") "${options[@]}"
echo "host all all all $method" >>"$PGDATA/pg_hba.conf"

# This first server answers on the socket alone and then stops, which fools a health check that does not use TCP.
sql() { PGPASSWORD=${POSTGRES_PASSWORD:-} PGHOST='' psql -X -v ON_ERROR_STOP=1 --username="$POSTGRES_USER" "$@"; }
pg_ctl --wait --options="$(printf '%q ' "${@:2}" -c listen_addresses=)" start
if [[ $POSTGRES_DB != postgres ]]; then sql -d postgres -v name="$POSTGRES_DB" <<<'CREATE DATABASE :"name"'; fi
for script in /docker-entrypoint-initdb.d/*; do
  case $script in
    *.sh) if [[ -x $script ]]; then "$script"; else source "$script"; fi ;;
    *.sql) sql -d "$POSTGRES_DB" -f "$script" ;;
    *.sql.gz) gunzip <"$script" | sql -d "$POSTGRES_DB" ;;
  esac
done
pg_ctl --wait --mode=fast stop
exec "$@"
