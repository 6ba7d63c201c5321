/** Starts each script. They are POSIX sh, and use nothing that busybox lacks. */
export const SCRIPT_HEAD = `#!/bin/sh
# Written by Meshwright.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
export LC_ALL=C
fail() { echo "$*" >&2; exit 1; }
`;
