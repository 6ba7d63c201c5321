apiVersion: mesh/v1
kind: Module
metadata: {name: control-plane}
spec:
  description: Runs `mesh up` as a service, on the node that has the store. `mesh init --raise` assigns it.
  packages:
    # For setpriv, with which no process outlives its supervisor.
    - {debian: util-linux, arch: util-linux, alpine: setpriv}
  env:
    STORE: {required: true}
    STATE: {required: true}
    LISTEN: ":7443"
    PACKED: "false"
    PROGRAM: {required: true}
    # The Node that runs PROGRAM, unless that is the executable.
    INTERPRETER: ""
