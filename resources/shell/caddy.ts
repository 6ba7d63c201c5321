/** A certificate that was repaired after Caddy read it has the revision that is loaded, and is not the one in use. */
const IS_LOADED = `grep -qF "$1" "$2" || exit 1
loaded=$2
shift 2
[ -z "$(find "$@" -newer "$loaded")" ]`;

/**
 * Forced, because Caddy reads replaced certificate files only then. It opens a second listener and closes the first,
 * which resets the connections that wait there, unless Linux (from 5.14) is told for that moment to move them over.
 */
const LOAD = `n=0
while [ ! -S "$2" ] && [ $((n += 1)) -le 100 ]; do sleep 0.1; done
migrate=/proc/sys/net/ipv4/tcp_migrate_req
if [ "$(cat $migrate 2>/dev/null)" = 0 ] && echo 1 2>/dev/null >$migrate; then
  trap 'sleep 0.1; echo 0 >$migrate' EXIT
fi
config=$1
shift 2
# After the clock was set back, they would otherwise stay newer than any load.
touch -c "$@"
caddy reload --force --config "$config"`;

/** Prints the newest certificate that Caddy has for $1, or else the last error in getting one. */
const READ_CERTIFICATE = `file=$(ls -t "$2"/certificates/*/"$1/$1.crt" 2>/dev/null | head -n 1)
if [ -n "$file" ]; then sed /-END/q "$file"
else grep -F -e "\\"$1\\"" -e "[$1]" "$3" 2>/dev/null | grep -v 'no solvers' | tail -n 1
fi`;

export function loadConfig(config: string, adminSocket: string, certificates: string[]): string[] {
  return ['sh', '-c', LOAD, 'load', config, adminSocket, ...certificates];
}

/** `loaded` is the copy that Caddy saves of the config that it runs. */
export function isLoaded(configId: string, loaded: string, certificates: string[]): string[] {
  return ['sh', '-c', IS_LOADED, 'check', configId, loaded, ...certificates];
}

export function readCertificate(name: string, storage: string, log: string): string[] {
  return ['sh', '-c', READ_CERTIFICATE, 'look', name, storage, log];
}
