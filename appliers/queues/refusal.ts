import { HOST_CAPABILITY } from '../../resources/capability.ts';
import { osFamilyNames } from '../../resources/os-families.ts';
import { hostPaths } from '../../resources/paths.ts';
import { unknownKey } from '../../resources/shapes/keys.ts';
import { type Shape, shapeTypes } from '../../resources/shapes/shape.ts';
import type { Result } from '../applier.ts';
import type { Appliers } from './host-deps.ts';

// A leading dash is an option to every tool, and to apt a trailing one means "remove".
const PACKAGE = /^[a-z0-9](?:[a-z0-9+._-]*[a-z0-9+_])?$/i;
const SERVICE = /^[a-z0-9][a-z0-9@._:-]*$/i;
const CONTAINER = /^[a-z0-9][a-z0-9._-]+$/i;
const IMAGE = /^[a-z0-9[][\w.:/@[\]-]*$/i;
const OWNER = /^\w[\w.-]*\$?(?::\w[\w.-]*)?$/;
const MODE = /^[0-7]{3,4}$/;
const CONTROL = /\p{Cc}/u;
const FORMS = ['whole', 'block', 'json', 'link'];
const TRIGGERS = ['once', 'check', 'every', 'schedule', 'called', 'probe'];
const UPGRADE = 'Run the same release of Meshwright on this node as on the control plane.';

/** Why this host will not touch a shape, judged before any command runs. */
export function refusalOf(shape: Shape, appliers: Appliers): Result | undefined {
  if (!shapeTypes.includes(shape.type)) {
    return refused('UnknownShape', `this host knows no shape of type ${quoted(shape.type)}`, UPGRADE);
  }
  if (!appliers[shape.type]) {
    const message = `this host cannot apply a ${shape.type}: it applies only ${Object.keys(appliers).join(', ')}`;
    return refused(
      'NotImplemented',
      message,
      `Use a node of a known OS family (${osFamilyNames.join(', ')}), without --root.`,
    );
  }
  if (shape.type === 'file' && !FORMS.includes(shape.form)) {
    return refused('UnknownShape', `this host knows no file of form ${quoted(shape.form)}`, UPGRADE);
  }
  if (shape.type === 'action' && !TRIGGERS.some((trigger) => trigger in (shape.when ?? {}))) {
    return refused('UnknownShape', 'this host does not know when this action is to run', UPGRADE);
  }
  const key = unknownKey(shape, HOST_CAPABILITY);
  if (key) return refused('UnknownField', `this host knows no ${shape.type} with the field ${quoted(key)}`, UPGRADE);
  const fault = faultsOf(shape).find(Boolean);
  return fault ? refused('InvalidName', fault, 'Correct it in the module that declares it.') : undefined;
}

function faultsOf(shape: Shape): (string | false)[] {
  switch (shape.type) {
    case 'package':
      return [unlike(PACKAGE, shape.name, 'package name')];
    case 'service':
      return [unlike(SERVICE, shape.name, 'service name')];
    case 'container':
      return [unlike(CONTAINER, shape.name, 'container name'), unlike(IMAGE, shape.image, 'image name')];
    case 'action':
      return [
        !shape.command?.[0] && !('probe' in shape.when) && 'it has no command',
        shape.user !== undefined && unlike(OWNER, shape.user, 'user'),
      ];
    default:
      return [
        pathFault(shape.path),
        shape.mode !== undefined && unlike(MODE, shape.mode, 'mode'),
        shape.owner !== undefined && unlike(OWNER, shape.owner, 'owner'),
        'marker' in shape && CONTROL.test(shape.marker) && `${quoted(shape.marker)} is not a valid marker`,
      ];
  }
}

function pathFault(path: unknown): string | false {
  const isPlain = (part: string): boolean => part !== '' && part !== '.' && part !== '..' && !CONTROL.test(part);
  if (typeof path !== 'string' || !path.startsWith('/') || !path.slice(1).split('/').every(isPlain)) {
    return `${quoted(path)} is not a plain absolute path`;
  }
  const own = [hostPaths.state, hostPaths.wireguardKey, hostPaths.tlsKey];
  return own.some((ours) => `${path}/`.startsWith(`${ours}/`)) && `${path} is the host's own`;
}

function unlike(pattern: RegExp, name: unknown, what: string): string | false {
  return !(typeof name === 'string' && pattern.test(name)) && `${quoted(name)} is not a valid ${what}`;
}

function quoted(value: unknown): string {
  return JSON.stringify(String(value).slice(0, 200));
}

function refused(reason: string, message: string, fix: string): Result {
  return { state: 'refused', reason, message, fix };
}
