import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFailure, messageOf } from '../../resources/failure.ts';
import { runDemo } from './demo.ts';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const paths = {
  cli: join(checkout, 'dist/cli.cjs'),
  example: join(checkout, 'fixtures/demo'),
  folder: resolve(process.argv[2] ?? join(checkout, '.demo')),
};

// A closed pipe must not end the demo before it has ended its processes.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

runDemo(paths).catch((error: unknown) => {
  process.stderr.write(`${messageOf(error)}\n${isFailure(error) && error.fix ? `  ${error.fix}\n` : ''}`);
  process.exitCode = 2;
});
