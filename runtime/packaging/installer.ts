import { installPaths } from './join-line.ts';
import type { Platform } from './binary.ts';

export interface Installer extends Platform {
  link: string;
  pin: string;
  version: string;
}

/**
 * The script behind the line that `mesh token create` shows. It only fetches the program and runs `mesh join`, which
 * installs it once every check has passed. It is one function, so that half of it does nothing.
 */
export function installerScript({ link, pin, version, arch, libc }: Installer): string {
  return `join_mesh() {
  set -eu
  link=${quote(link)} pin=${quote(pin)} version=${quote(version)} theirs=${quote(`${arch} with ${libc}`)}
  token=\${1:?the token is missing from the end of the line}
  fail() { printf 'mesh: %s Nothing was changed.\\n  %s\\n' "$1" "$2" >&2; exit 2; }
  sudo=
  if [ "$(id -u)" != 0 ]; then
    sudo=$(command -v sudo || command -v doas) || fail 'Joining needs root.' 'Paste the line as root.'
  fi

  # What a package or npm installed is kept up to date by them, so it is used where it fits.
  installed=/usr/bin/mesh
  if [ -e /usr/local/bin/mesh ]; then installed=false; fi
  if [ -L /usr/local/bin/mesh ]; then installed=/usr/local/bin/mesh; fi
  if [ "$($installed --version 2>/dev/null)" = "$version" ]; then exec $sudo $installed join "$@"; fi

  work=$(mktemp -d "\${TMPDIR:-/var/tmp}/.mesh.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 2' HUP INT TERM
  # Fails where the control plane has no such form. The token goes in on stdin, and stays out of curl's arguments.
  fetch() {
    status=$(printf 'Authorization: Bearer %s\\n' "$token" | curl -gsSk --pinnedpubkey "sha256//$pin" -H @- \\
      -o "$work/mesh" -w '%{http_code}' "$link${installPaths.program}$1") ||
      fail "The program could not be fetched from $link." 'Paste the line again.'
    case $status in
      200) chmod 755 "$work/mesh" ;;
      501) why=$(cat "$work/mesh"); return 1 ;;
      *) cat "$work/mesh" >&2; exit 2 ;;
    esac
  }

  ours="$(uname -m) with glibc"
  getconf GNU_LIBC_VERSION >/dev/null 2>&1 || ours="$(uname -m) with musl"
  why="The control plane's executable is for $theirs, and this machine is $ours."
  if [ "$ours" = "$theirs" ] && echo "Fetching Meshwright $version from $link" >&2 && fetch executable; then
    if said=$("$work/mesh" --version 2>&1); then $sudo "$work/mesh" join "$@"; exit; fi
    why="The executable does not start here: $said. It needs libstdc++, and a TMPDIR that may hold programs."
  fi

  recent='const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor >= 20019 ? 0 : 1)'
  node=$(command -v node) && "$node" -e "$recent" || fail "$why" \\
    "Install Node 20.19 or later (on Alpine: apk add nodejs) or Meshwright's package, and paste the line again."
  fetch portable || fail "$why" 'Install the Meshwright package, and paste the line again.'
  mv "$work/mesh" "$work/mesh.cjs"
  $sudo "$node" "$work/mesh.cjs" join "$@"
}
join_mesh "$@"
`;
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
