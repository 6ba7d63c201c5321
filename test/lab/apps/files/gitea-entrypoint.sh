#!/bin/sh
# Starts the lab's Gitea image, as its own user, who can mend no ownership. Each variable GITEA__section__KEY is written
# to the settings, where Gitea's installer also keeps the keys that it makes.
set -eu

settings=/etc/gitea/app.ini
mkdir -p "$HOME"
[ -e $settings ] || printf 'RUN_USER = git\n\n[database]\nDB_TYPE = sqlite3\n' >$settings
env | sed -n 's/^GITEA__\([a-z.]*\)__\([A-Z_]*\)=/\1 \2 /p' | while read -r section key value; do
  # Of a key that is there twice, Gitea takes the last.
  grep -qxF "$key = $value" $settings || printf '\n[%s]\n%s = %s\n' "$section" "$key" "$value" >>$settings
done
exec "$@"
