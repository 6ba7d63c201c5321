import type { Argument, Command, Option } from 'commander';
import type { Where } from './command.ts';

/** In place of candidates: the shell is to offer its own files. */
const FILES = ':files';

/** Each passes the words so far to `mesh __complete`, so none needs to be written again when a command is added. */
export const scripts: Record<string, string> = {
  bash: `_mesh() {
  local IFS=$'\\n' words=() word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ \${COMP_WORDS[COMP_CWORD]} != = ]] || words+=('')
  COMPREPLY=($("\${COMP_WORDS[0]}" __complete "\${words[@]}" 2>/dev/null))
  if [[ \${COMPREPLY[0]} == ${FILES} ]]; then
    COMPREPLY=()
    compopt -o default 2>/dev/null
  fi
}
complete -F _mesh mesh
`,
  zsh: `#compdef mesh
_mesh() {
  local -a found
  found=(\${(f)"$(\${words[1]} __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $found[1] == ${FILES} ]]; then compset -P '--*='; _files; else compadd -a found; fi
}
if [[ $funcstack[1] == _mesh ]]; then _mesh "$@"; else compdef _mesh mesh; fi
`,
  fish: `function __mesh_complete
  set -l words (commandline -opc)
  set -l typed (commandline -ct)
  set -l found (mesh __complete $words[2..-1] "$typed" 2>/dev/null)
  if test "$found[1]" = ${FILES}
    __fish_complete_path "$typed"
  else
    string join \\n -- $found
  end
end
complete -c mesh -f -a '(__mesh_complete)'
`,
};

/** The candidates for the last of `words`, which is the one being typed. */
export async function complete(program: Command, words: string[]): Promise<string[]> {
  const typed = words.at(-1) ?? '';
  const [, flag, value = ''] = /^(--[\w-]+)=(.*)$/.exec(typed) ?? [];
  if (flag) {
    const values = await complete(program, [...words.slice(0, -1), flag, value]);
    return values.map((word) => (word === FILES ? word : `${flag}=${word}`));
  }
  const { command, operands, option, where } = read(program, words.slice(0, -1));
  const matching = (all: readonly string[]): string[] => all.filter((word) => word.startsWith(typed) || word === FILES);
  const help = command.createHelp();
  if (!option && typed.startsWith('-')) return matching(help.visibleOptions(command).flatMap(({ long }) => long ?? []));
  if (!option && command.commands.length > 0) return matching(help.visibleCommands(command).map((each) => each.name()));

  const last = command.registeredArguments.at(-1);
  const slot = option ?? command.registeredArguments[operands.length] ?? (last?.variadic ? last : undefined);
  if (slot?.argChoices) return matching(slot.argChoices);
  const sort = slot && sortOf(command, slot);
  if (!sort || sort === FILES) return sort ? [FILES] : [];
  try {
    return matching(await (await import('./describe/main.ts')).candidates(sort, operands, typed, where));
  } catch {
    // With no mesh at hand there are no names to offer, and a prompt is no place for an error.
    return [];
  }
}

function read(
  program: Command,
  words: string[],
): { command: Command; operands: string[]; option?: Option; where: Where } {
  const where: Where = { store: process.env.MESH_STORE, state: process.env.MESH_STATE };
  const operands: string[] = [];
  let [command, option]: [Command, Option | undefined] = [program, undefined];
  for (const word of words.flatMap((each) => (each.startsWith('--') ? each.split(/=(.*)/, 2) : [each]))) {
    if (option) {
      if (option.long === '--store' || option.long === '--state')
        where[option.long === '--store' ? 'store' : 'state'] = word;
      option = undefined;
    } else if (word.startsWith('-'))
      option = command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    else if (command.commands.length > 0) command = command.commands.find((each) => each.name() === word) ?? command;
    else operands.push(word);
  }
  return { command, operands, option, where };
}

/** What an argument takes, going by what its usage calls it. */
function sortOf(command: Command, slot: Argument | Option): string | undefined {
  const name = 'flags' in slot ? (/[<[](\w+)/.exec(slot.flags)?.[1] ?? '') : slot.name();
  if (['dir', 'file', 'folder', 'path'].includes(name)) return FILES;
  if (
    ['kind', 'resource', 'field'].includes(name) ||
    (name === 'name' && command.registeredArguments[0]?.name() === 'kind')
  )
    return 'subject';
  if (name === 'name' && command.parent?.name() === 'secret') return 'secret';
  return ['node', 'assignment', 'instance', 'controller', 'job', 'capability'].includes(name) ? name : undefined;
}
