apiVersion: mesh/v1
kind: Module
metadata: {name: registry}
spec:
  description: Keeps the images that modules build. To hold mesh-registry, give its endpoint the reach mesh.
  claims: [mesh-registry]
  env:
    REGISTRY_HTTP_SECRET: {generate: {bytes: 32}}
    REGISTRY_HTTP_TLS_CERTIFICATE: /.mesh/tls/cert.pem
    REGISTRY_HTTP_TLS_KEY: /.mesh/tls/key.pem
    REGISTRY_LOG_LEVEL: warn
  containers:
    registry:
      image: docker.io/library/registry:2
      certificate: true
      data:
        images: {path: /var/lib/registry}
      # Seldom, because it logs each check as a broken TLS handshake.
      health: {tcp: 5000, interval: 1m}
  endpoints:
    registry: {container: registry, port: 5000}
