import type { ServiceRun } from '../../resources/shapes/shape.ts';
import { plainText } from '../../resources/shapes/text.ts';
import { oneLine, stopSeconds } from '../services/check.ts';
import { MARK } from '../services/files.ts';

export function unitName(name: string): string {
  return /\.(service|socket|target|timer|mount|path)$/.test(name) ? name : `${name}.service`;
}

/** `Before` and `After` only order: nothing fails, or is stopped, because a service of ours is. */
export function renderUnit(run: ServiceRun, environmentPath: string): string {
  const [user, group] = run.user?.split(':') ?? [];
  const after = (run.after ?? []).map(unitName);
  const setting = (name: string, value: string | undefined) => (value ? [`${name}=${value}`] : []);
  const supervision = run.oneshot
    ? // With `Restart`, older systemds keep a failing start pending, and with it all that is ordered after it.
      ['Type=oneshot', 'RemainAfterExit=yes']
    : ['Type=exec', 'Restart=always', 'RestartSec=1', 'RestartSteps=5', 'RestartMaxDelaySec=30'];
  return [
    MARK,
    '[Unit]',
    ...setting('Description', escapeSpecifiers(oneLine(run.description.slice(0, 200)))),
    `After=${['network.target', ...after].join(' ')}`,
    // This target is only reached if somebody asks for it.
    ...(after.includes('network-online.target') ? ['Wants=network-online.target'] : []),
    ...setting('Before', run.before?.map(unitName).join(' ')),
    'StartLimitIntervalSec=0',
    '',
    '[Service]',
    ...supervision,
    `ExecStart=${commandLine(run.command)}`,
    ...setting('ExecReload', run.reload && commandLine(run.reload)),
    ...setting('ExecStop', run.stop && commandLine(run.stop)),
    ...setting('EnvironmentFile', renderEnvironment(run) && environmentPath),
    ...setting('User', user),
    ...setting('Group', group),
    ...setting('WorkingDirectory', run.workingDir && escapeSpecifiers(run.workingDir)),
    'TimeoutStartSec=60',
    `TimeoutStopSec=${stopSeconds(run)}`,
    '',
    '[Install]',
    'WantedBy=multi-user.target',
    '',
  ].join('\n');
}

/** Between double quotes, systemd keeps line breaks and takes a backslash as a shell does. */
export function renderEnvironment({ env = {} }: ServiceRun): string | undefined {
  const lines = Object.entries(env).map(([name, text]) => `${name}="${plainText(text).replace(/["\\$`]/g, '\\$&')}"\n`);
  return lines.sort().join('') || undefined;
}

/** systemd takes only a plain path for the program, and reads a leading `-`, `@` or `+` as an option. */
function commandLine(argv: string[]): string {
  const direct = /^(\/[\w.+-]+)+$/.test(argv[0] ?? '') && !/\/\.\.?(\/|$)/.test(argv[0] ?? '');
  return (direct ? argv : ['/bin/sh', '-c', 'exec "$0" "$@"', ...argv]).map(quote).join(' ');
}

function quote(word: string): string {
  if (/^[\w./=:,+-]+$/.test(word)) return word;
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replace(/(?![\x80-\x9f])\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`)
    .replaceAll('$', () => '$$');
  return `"${escapeSpecifiers(escaped)}"`;
}

function escapeSpecifiers(text: string): string {
  return text.replaceAll('%', '%%');
}
