#!/bin/sh
# Starts the lab's WordPress image. The site lives in the volume, and is copied there if that has none.
set -eu

if [ "$1" = php-fpm ] && [ ! -e /var/www/html/index.php ]; then
  cp -R /usr/src/wordpress/. /var/www/html/
  chown -R www-data:www-data /var/www/html
fi
exec "$@"
