/** It follows no link and enters no other file system, so what is mounted or linked there is not deleted. */
const DELETE = 'data=$MESH_ROOT$1; [ ! -e "$data" ] || find "$data" -xdev -depth -delete; [ ! -e "$data" ]';

/** Prints how many KiB and entries the folders hold, and when one was last written. One that is missing holds none. */
const MEASURE = `for folder do shift; [ ! -d "$MESH_ROOT$folder" ] || set -- "$@" "$MESH_ROOT$folder/"; done
[ $# -gt 0 ] || { echo 0 0 0; exit; }
size=$(du -skxc "$@" | tail -n 1 | cut -f 1)
find "$@" -xdev -mindepth 1 -exec stat -c %Y {} + | awk -v size="$size" '$1 > last { last = $1 } END { printf "%s %d %d\\n", size, NR, last }'`;

export function deleteFolder(path: string): string[] {
  return ['sh', '-c', DELETE, 'purge', path];
}

export function measureFolders(paths: string[]): string[] {
  return ['sh', '-c', MEASURE, 'measure', ...paths];
}
