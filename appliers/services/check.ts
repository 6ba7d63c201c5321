import type { ServiceRun, ServiceShape } from '../../resources/shapes/shape.ts';
import { plainText } from '../../resources/shapes/text.ts';
import { Setback } from '../setback.ts';

const NAME = /^\w[\w.@:-]{0,199}$/;
const USER = /^\w[\w.-]{0,31}(:\w[\w.-]{0,31})?$/;
const FOLDER = /^\/[^\p{Cc}]*(?<![\s\\])$/u;
/** No program can be given a NUL, and systemd rejects the rest as invalid UTF-8. */
const UNSAYABLE = /[\0\p{Surrogate}\p{Noncharacter_Code_Point}]/u;

export function isServiceName(name: string): boolean {
  return NAME.test(name);
}

/** Refuses what no quoting can make safe, before any command runs. */
export function checkService({ name, run }: ServiceShape): void {
  const badName = [name, ...(run?.after ?? []), ...(run?.before ?? [])].find((one) => !NAME.test(one));
  if (badName !== undefined) refuse('BadName', `${JSON.stringify(badName)} is not a name for a service`);
  if (!run) return;
  const { command, reload, stop, env = {}, user, workingDir } = run;
  for (const argv of [command, reload, stop]) {
    if (argv && (!argv[0] || argv[0].startsWith('-'))) refuse('BadCommand', `a command of ${name} names no program`);
    if (argv?.some((word) => UNSAYABLE.test(word))) refuse('BadCommand', `a command of ${name} is not text`);
  }
  for (const [variable, text] of Object.entries(env)) {
    if (!/^[A-Za-z_]\w*$/.test(variable)) {
      refuse('BadVariable', `${JSON.stringify(variable)} is not a name for a service's variable`);
    }
    if (UNSAYABLE.test(plainText(text))) refuse('BadVariable', `the value of ${variable} is not text`);
  }
  if (user !== undefined && !USER.test(user)) refuse('BadName', `${JSON.stringify(user)} is not a name for a user`);
  if (workingDir !== undefined && (!FOLDER.test(workingDir) || UNSAYABLE.test(workingDir))) {
    refuse('BadName', `${JSON.stringify(workingDir)} is not a folder that a service can start in`);
  }
}

export function stopSeconds({ stopTimeout = 30_000 }: ServiceRun): number {
  return Math.ceil(stopTimeout / 1000);
}

export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Surrogate}\p{Noncharacter_Code_Point}\\\s]+/gu, ' ').trim();
}

function refuse(reason: string, message: string): never {
  throw new Setback({ state: 'refused', reason, message });
}
