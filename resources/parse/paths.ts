// Which files of a store count.

/** The file that makes its folder a module. */
export function isManifest(name: string): boolean {
  return /^module\.ya?ml$/i.test(name);
}

export function isResourceFile(name: string): boolean {
  return /\.(ya?ml|json)$/i.test(name);
}

/** Outside modules. */
export function isIgnored(name: string): boolean {
  return (
    name.startsWith('.') || name === 'lost+found' || isLeftover(name) || /_(BACKUP|BASE|LOCAL|REMOTE)_\d+\./.test(name)
  );
}

/** rsync writes a file as `.NAME.` and six random characters, then renames it. */
export function mayBeInTransfer(name: string): boolean {
  return /^\..+\.[A-Za-z0-9]{6}$/s.test(name);
}

/** What editors, file managers, git and rsync keep beside a file. It is ignored in modules too, where dot-files count. */
export function isLeftover(name: string): boolean {
  if ((mayBeInTransfer(name) || /^sed[A-Za-z0-9]{6}$/.test(name)) && !WORD.test(name.slice(-6))) return true;
  return LEFTOVERS.some((pattern) => pattern.test(name));
}

/** An ending that a person would write, as in .env.sample or .conf.202401. */
const WORD = /^([A-Z]?[a-z]*|[A-Z]+)\d*$/;

const LEFTOVERS = [
  // Vim, which tests with a file called 4913 whether it may write to a folder, and Emacs.
  /~$|^\..*\.sw[a-px]$|^4913$|^#.*#$|^\.#/,
  /___jb_\w+___$|\.(crswap|kate-swp)$|^\.goutputstream-|^\.(syncthing|unison)\..*\.tmp$/,
  /^\._|:Zone\.Identifier$|^(\.git|\.DS_Store|__MACOSX|Thumbs\.db|desktop\.ini)$/,
];
