import { type Command, Option } from 'commander';
import { command, type Where } from '../command.ts';

const store = (): Promise<typeof import('../../plane/store/main.ts')> => import('../../plane/store/main.ts');

export function register(program: Command): void {
  command(program, 'validate [dir]', 'list every mistake in a store, with its place and its fix', [
    'mesh validate',
    'mesh validate ~/home-mesh -o json',
  ])
    .addOption(new Option('-o, --output <format>', 'print the problems as data').choices(['json']))
    .action(async (dir: string | undefined, options: Where) => (await store()).validateCommand(dir, options));

  command(secretCommand(program), 'set <name>', 'write a Secret, encrypted, with the value from stdin', [
    'mesh secret set smtp-password',
    'printf %s "$TOKEN" | mesh secret set api-token',
    'cat chain.pem key.pem | mesh secret set shop-tls',
  ]).action(async (name: string, where: Where) => {
    const { readSecret, setSecret } = await store();
    const read = (replaces: boolean): Promise<Uint8Array> => {
      const warning = `This replaces ${name}. An app that has stored the old value itself, as a database does, must be told too.`;
      if (replaces) process.stderr.write(`${warning}\n`);
      return readSecret(name);
    };
    process.stderr.write(`Wrote ${await setSecret(where, name, read)}.\n`);
  });

  command(program, 'explain [field]', 'say what a kind or one of its fields means', [
    'mesh explain',
    'mesh explain assignment',
    'mesh explain module.containers.health',
  ]).action(async (field?: string) => void process.stdout.write((await store()).explain(field)));

  command(program, 'schema [kind]', 'print the JSON Schema of resource files, for editors', [
    'mesh schema > .schema.json',
    'mesh schema node',
  ]).action(
    async (kind?: string) => void process.stdout.write(`${JSON.stringify((await store()).schemaFor(kind), null, 1)}\n`),
  );
}

/** The `secret` command, for a group that adds commands to it. */
export function secretCommand(program: Command): Command {
  const examples = '\nExamples:\n  mesh secret set api-token < token.txt\n  mesh secret get api-token';
  return (
    program.commands.find((each) => each.name() === 'secret') ??
    program.command('secret').description('set, read and rotate secrets').addHelpText('after', examples)
  );
}
