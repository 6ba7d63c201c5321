import { loadApi, locate, storeOf } from '../../plane/main.ts';
import { apiOf } from '../api.ts';
import { warnOfStoredValue } from './rotation.ts';
import { type OnNode, splitTarget } from './target.ts';

/** Byte for byte, but that a terminal gets a newline after it. */
export async function getSecret(target: string, word: string | undefined, options: OnNode): Promise<void> {
  const { name, part } = splitTarget(target.replace(/^secrets?\//i, ''), word);
  const { value } = await (part === undefined
    ? storedSecret(name, options)
    : apiOf(options).call('GET /v1/assignments/{assignment}/variable', {
        assignment: name,
        name: part,
        node: options.node,
      }));
  process.stdout.write(process.stdout.isTTY && !value.endsWith('\n') ? `${value}\n` : value);
}

export async function rotateSecret(
  target: string,
  word: string | undefined,
  options: OnNode & { yes?: boolean },
): Promise<void> {
  const api = apiOf(options);
  const { name: assignment, part } = splitTarget(target, word);
  const { secret, mayBreakApp } = await api.call('GET /v1/assignments/{assignment}/rotation', {
    assignment,
    secret: part,
  });
  if (mayBreakApp) await warnOfStoredValue(assignment, secret, options.yes);
  await api.call('POST /v1/assignments/{assignment}/rotation', { assignment, secret });
  process.stderr.write(
    `Rotated ${assignment}/${secret}. \`mesh wait assignment/${assignment}\` returns once it is in use.\n`,
  );
}

/** With --state, the store may be a copy, whose files the control plane does not have. */
async function storedSecret(name: string, options: OnNode): Promise<{ value: string }> {
  const location = locate(options);
  const isCopy = storeOf(location.state) !== location.store;
  const api = isCopy ? (await loadApi()).openLocalApi(location, { fallback: 'unreachable' }) : apiOf(options);
  return api.call('GET /v1/secrets/{name}/value', { name });
}
