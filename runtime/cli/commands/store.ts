import { type Command, Option } from 'commander';
import { Failure } from '../../../resources/failure.ts';
import type { StoreTools } from '../../plane/main.ts';
import { command, type Where } from '../command.ts';

const local = (): Promise<typeof import('../local/main.ts')> => import('../local/main.ts');
const plane = (): Promise<typeof import('../../plane/main.ts')> => import('../../plane/main.ts');
const store = async (): Promise<StoreTools> => (await plane()).loadStoreTools();

export function register(program: Command): void {
  command(program, 'validate [dir]', 'list every mistake in a store, with its place and its fix', [
    'mesh validate',
    'mesh validate ~/home-mesh -o json',
  ])
    .addOption(new Option('-o, --output <format>', 'print the problems as data').choices(['json']))
    .action(async (dir: string | undefined, options: Where) => (await local()).validate(dir, options));

  command(secretCommand(program), 'set <name>', 'write a Secret, encrypted, with the value from stdin', [
    'mesh secret set smtp-password',
    'printf %s "$TOKEN" | mesh secret set api-token',
    'cat chain.pem key.pem | mesh secret set shop-tls',
  ]).action(async (name: string, where: Where) => (await local()).setSecret(name, where));

  command(program, 'explain [field]', 'say what a kind or one of its fields means', [
    'mesh explain',
    'mesh explain assignment',
    'mesh explain module.containers.health',
  ]).action(async (field?: string) => void process.stdout.write((await store()).explain(field)));

  command(program, 'schema [kind]', 'print the JSON Schema of resource files, for editors', [
    'mesh schema > .schema.json',
    'mesh schema node',
    'mesh schema --api',
  ])
    .option('--api', "print the OpenAPI document of the control plane's API instead")
    .action(async (kind: string | undefined, { api }: { api?: boolean }) => {
      if (api && kind) throw new Failure('--api takes no kind.', 'Leave one of them out.');
      const schema = api ? (await (await plane()).loadApi()).openApiDocument() : (await store()).schemaFor(kind);
      process.stdout.write(`${JSON.stringify(schema, null, 1)}\n`);
    });
}

/** The `secret` command, for a group that adds commands to it. */
export function secretCommand(program: Command): Command {
  const examples = '\nExamples:\n  mesh secret set api-token < token.txt\n  mesh secret get api-token';
  return (
    program.commands.find((each) => each.name() === 'secret') ??
    program.command('secret').description('set, read and rotate secrets').addHelpText('after', examples)
  );
}
