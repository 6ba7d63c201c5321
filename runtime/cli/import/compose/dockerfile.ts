// A module's image is its folder and nothing else, so a build's target and arguments are written into its Dockerfile.

/** Without the stages after `target`. Undefined if it has no such stage. */
export function upToStage(dockerfile: string, target: string): string | undefined {
  const stages = dockerfile.split(/^(?=[ \t]*FROM[ \t]+(?:--\S+[ \t]+)*\S+(?:[ \t]+AS[ \t]+\S+)?[ \t]*\r?$)/im);
  const named = (stage: string): string | undefined => /^\s*FROM[ \t].*[ \t]AS[ \t]+(\S+)/i.exec(stage)?.[1];
  const last = stages.findIndex((stage) => named(stage)?.toLowerCase() === target.toLowerCase());
  return last < 0
    ? undefined
    : `${stages
        .slice(0, last + 1)
        .join('')
        .trimEnd()}\n`;
}

/** With `value` as the default of every ARG of that name. Undefined if there is none. */
export function withArgument(dockerfile: string, name: string, value: string): string | undefined {
  const written = /^[\w.:/@+-]+$/.test(value) ? value : `"${value.replace(/["\\$]/g, '\\$&')}"`;
  let found = false;
  const changed = dockerfile.replace(/^([ \t]*ARG[ \t])((?:.*\\\r?\n)*.*)/gim, (_line, head: string, rest: string) => {
    const words = rest.replace(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s"'\\])+/g, (word) => {
      if (word.split('=')[0] !== name) return word;
      found = true;
      return `${name}=${written}`;
    });
    return head + words;
  });
  return found ? changed : undefined;
}

/** Whether a .dockerignore leaves a path out. A folder is kept while a later `!` rule may bring part of it back. */
export function ignoring(dockerignore: string): (path: string, isFolder: boolean) => boolean {
  const lines = dockerignore.split('\n').map((line) => line.trim());
  const rules = lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const glob = line.replace(/^!\s*/, '').replace(/^(\.?\/)+|\/+$/g, '');
      return { keeps: line.startsWith('!'), glob, pattern: patternOf(glob) };
    });
  return (path, isFolder) => {
    const last = rules.findLastIndex(({ pattern }) => pattern.test(path));
    if (last < 0 || rules[last]!.keeps) return false;
    const reaches = (glob: string): boolean => glob.startsWith(`${path}/`) || /[*?[].*\/|\*\*/.test(glob);
    return !isFolder || !rules.slice(last).some(({ keeps, glob }) => keeps && reaches(glob));
  };
}

function patternOf(glob: string): RegExp {
  const wildcards: Record<string, string> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };
  const source = glob.replace(
    /\*\*\/?|[*?]|\[\^?[\w-]+\]|\\?[^\w/]/g,
    (token) => wildcards[token] ?? (/^\[.+\]$/.test(token) ? token : `\\${token.at(-1)}`),
  );
  return new RegExp(`^${source}(/|$)`);
}
