#!/bin/sh
# One query answers for both --connect and --innodb_initialized.
query="SELECT 1 FROM information_schema.engines WHERE engine = 'InnoDB' AND support IN ('YES', 'DEFAULT')"
[ "$(mariadb --host=127.0.0.1 --user=healthcheck --skip-ssl --skip-column-names --execute="$query")" = 1 ]
