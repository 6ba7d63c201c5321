import type { ServiceRun } from '../../resources/shapes/shape.ts';
import { plainText } from '../../resources/shapes/text.ts';
import { oneLine, stopSeconds } from '../services/check.ts';
import { MARK } from '../services/files.ts';

export interface ScriptPaths {
  runner: string;
  environment: string;
  log: string;
}

/** OpenRC passes its variables through `eval`, so users' text stays out of the init script and goes in the runner. */
export function renderScript(run: ServiceRun, { runner, log }: ScriptPaths): string {
  const names = (list: string[] = []) => list.filter((name) => !name.endsWith('.target'));
  const before = names(run.before);
  const [user] = run.user?.split(':') ?? [];
  const shell = user ? `su -s /bin/sh "$(getent passwd ${user} | cut -d: -f1)"` : '/bin/sh';
  const call = (verb: string, seconds: number) => `timeout -k 5 ${seconds} ${shell} ${runner} ${verb} >>${log} 2>&1`;
  const step = (name: string, title: string, line: string) =>
    block(name, [`ebegin "${title} $RC_SVCNAME"`, line, 'eend $?']);
  const mainPid = 'MAINPID=$(service_get_value child_pid)';
  const supervised = [
    'supervisor=supervise-daemon',
    'command=/bin/sh',
    `command_args="${runner} start"`,
    ...(run.user ? [`command_user=${run.user}`] : []),
    `output_log=${log}`,
    `error_log=${log}`,
    'respawn_delay=2',
    'respawn_max=0',
    `retry=TERM/${stopSeconds(run)}/KILL/5`,
    ...(run.stop ? block('stop_pre', [`${mainPid} ${call('stop', stopSeconds(run))}`, 'return 0']) : []),
  ];
  const once = [
    ...step('start', 'Starting', call('start', 60)),
    ...step('stop', 'Stopping', run.stop ? `${call('stop', stopSeconds(run))} || true` : 'true'),
  ];
  return [
    '#!/sbin/openrc-run',
    MARK,
    `description="${oneLine(run.description.replace(/["'$`]/g, ''))}"`,
    ...(run.reload ? ['extra_started_commands=reload'] : []),
    ...(run.oneshot ? once : supervised),
    // Only `need` would make another service fail, or stop, with this one.
    ...block('depend', [
      `after ${['net', 'localmount', 'cgroups', ...names(run.after)].join(' ')}`,
      ...(before.length > 0 ? [`before ${before.join(' ')}`] : []),
    ]),
    ...block('start_pre', [
      `checkpath -q -d -m 0755 ${log.replace(/\/[^/]*$/, '')} &&`,
      `checkpath -q -f -m 0600 -o ${run.user ?? 'root'} ${log}`,
    ]),
    ...(run.reload ? step('reload', 'Reloading', `${mainPid} ${call('reload', 60)}`) : []),
    '',
  ].join('\n');
}

/** Runs as the service's user, and ends in the command itself. */
export function renderRunner(run: ServiceRun, { environment }: ScriptPaths): string {
  const commands = Object.entries({ start: run.command, reload: run.reload, stop: run.stop });
  return [
    MARK,
    `cd ${quote(run.workingDir ?? '/')} || exit`,
    ...(renderEnvironment(run) ? [`. ${environment}`] : []),
    'case $1 in',
    ...commands.flatMap(([verb, argv]) => (argv ? [`${verb}) exec ${argv.map(quote).join(' ')} ;;`] : [])),
    'esac',
    '',
  ].join('\n');
}

export function renderEnvironment({ env = {} }: ServiceRun): string | undefined {
  const lines = Object.entries(env).map(([name, text]) => `export ${name}=${quote(plainText(text))}\n`);
  return lines.sort().join('') || undefined;
}

function block(name: string, lines: string[]): string[] {
  return ['', `${name}() {`, ...lines.map((line) => `\t${line}`), '}'];
}

function quote(word: string): string {
  return /^[\w./:,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
