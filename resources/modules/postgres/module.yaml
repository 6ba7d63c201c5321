apiVersion: mesh/v1
kind: Module
metadata: {name: postgres}
spec:
  description: PostgreSQL 17, with a database and credentials of its own for each consumer.
  claims: [mesh-store]
  env:
    POSTGRES_PASSWORD: {generate: {bytes: 24}}
  provides:
    postgres-database:
      endpoint: sql
      fields:
        url: "postgresql://{{ user }}:{{ password }}@{{ host }}:{{ port }}/{{ database }}"
  containers:
    db:
      image: docker.io/library/postgres:17
      data:
        cluster: {path: /var/lib/postgresql/data}
      shmSize: 256Mi
      stopGracePeriod: 1m
      # Over TCP, because the server that sets up a new cluster answers on the socket alone, and then stops.
      health: {command: [pg_isready, --quiet, --host=127.0.0.1, --username=postgres], startPeriod: 5m}
  endpoints:
    sql: {container: db, port: 5432}
  provisioner: {container: db}
