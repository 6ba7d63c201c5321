import { plainText, type Text } from '../../resources/shapes/text.ts';
import { Setback } from '../setback.ts';

/** How variables get to a container: lines of an env file, options, and the environment of the runtime's command. */
export interface Passing {
  file: string;
  options: string[];
  env: Record<string, string>;
}

/** Names that would change what the runtime's own command, or the loader that starts it, does. */
const STEERING = [
  /^(PATH|HOME|TMPDIR|TZ|LANG|INVOCATION_ID|NOTIFY_SOCKET|REGISTRY_AUTH_FILE|GLIBC_TUNABLES|GCONV_PATH)$/,
  /^(SSL_CERT_(FILE|DIR)|GO(DEBUG|GC|MAXPROCS|MEMLIMIT|TRACEBACK)|STORAGE_(DRIVER|OPTS))$/,
  /^(HTTPS?|NO|ALL)_PROXY$/i,
  /^(_?CONTAINERS?|DOCKER|PODMAN|LD|LC|XDG|LISTEN|OTEL|DBUS)_/,
];

/** Both runtimes read an env file with a buffer of 64 KiB a line. */
const LONGEST_LINE = 60_000;

/** An env file takes any name but only one line. The command's own environment takes any value, but not any name. */
export function passEnvironment(variables: Record<string, Text>): Passing {
  const passing: Passing = { file: '', options: [], env: {} };
  for (const [name, text] of Object.entries(variables)) {
    const value = plainText(text);
    if (!/^[^\s=#*\0][^\s=*\0]*$/.test(name)) throw refusal(name, 'is not a name for a variable', 'Rename it.');
    if (value.includes('\0')) throw refusal(name, 'holds a NUL byte, which no variable can', 'Encode it as base64.');
    if (!/[\r\n]/.test(value) && Buffer.byteLength(name + value) < LONGEST_LINE) {
      passing.file += `${name}=${value}\n`;
    } else if (!STEERING.some((pattern) => pattern.test(name))) {
      passing.options.push(`--env=${name}`);
      passing.env[name] = value;
    } else if (typeof text === 'string') {
      passing.options.push(`--env=${name}=${value}`);
    } else {
      const cause = 'is a secret of several lines under a name that the runtime itself obeys';
      throw refusal(name, cause, 'Put it on one line, or give it another name.');
    }
  }
  return passing;
}

function refusal(name: string, cause: string, fix: string): Setback {
  return new Setback({ state: 'refused', reason: 'BadVariable', message: `${JSON.stringify(name)} ${cause}`, fix });
}
