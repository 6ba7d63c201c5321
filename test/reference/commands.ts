// Writes docs/reference/commands.md from the help of the commands.
import type { Command } from 'commander';
import { createProgram } from '../../runtime/cli/program.ts';

const INTRO = `# Commands

<!-- Generated from runtime/cli/commands/ by \`npm run docs\`. -->

What \`mesh --help\` and \`mesh COMMAND --help\` print.`;

export function commandsPage(): string {
  return `${[INTRO, ...sectionsOf(createProgram(), [])].join('\n\n')}\n`;
}

function sectionsOf(command: Command, path: string[]): string[] {
  let help = '';
  command.configureOutput({
    writeOut: (text) => (help += text),
    getOutHelpWidth: () => 110,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  const shown = command.createHelp().visibleCommands(command);
  return [
    ...(path.length > 0 ? [`${'#'.repeat(path.length + 1)} mesh ${path.join(' ')}`] : []),
    `\`\`\`text\n${help.trim()}\n\`\`\``,
    ...command.commands.filter((it) => shown.includes(it)).flatMap((it) => sectionsOf(it, [...path, it.name()])),
  ];
}
