import { structuredPatch } from 'diff';
import { equal } from '../../../resources/digest.ts';
import { hostPaths } from '../../../resources/paths.ts';
import { type ContainerShape, type Mount, withoutCare } from '../../../resources/shapes/container.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import { isBuiltin } from '../../../resources/shapes/builtin.ts';
import { isSecret } from '../../../resources/shapes/text.ts';
import { asText, HIDDEN, withoutSecrets } from '../status/secrets.ts';
import type { ContentStore } from '../state/state.ts';

/** What names or orders a shape, and changes nothing on the machine by itself. */
const BOOKKEEPING = ['id', 'digest', 'name', 'needs', 'after', 'restarts', 'reloads', 'trial', 'yields', 'validate'];
const CONFIG = hostPaths.config('', '', '').replace(/\/+-$/, '/');
const LONGEST_VALUE = 60;

/** Why the host would create this container anew. None if it would not. */
export function containerReasons(old: ContainerShape, now: ContainerShape): string[] {
  const isConfig = ({ source }: Mount): boolean => source.startsWith(CONFIG);
  const parted = ({
    keep: _keep,
    mounts = [],
    labels: { 'mesh.inputs': inputs, 'mesh.follows': follows, ...labels } = {},
    ...run
  }: Omit<ContainerShape, 'health'>) => ({
    inputs,
    follows,
    config: mounts.filter(isConfig),
    rest: {
      ...run,
      labels,
      mounts: mounts
        .filter((mount) => !isConfig(mount))
        .map(({ source, target, readOnly }) => `${source}:${target}${readOnly ? ':ro' : ''}`),
    },
  });
  const [was, is] = [parted(withoutCare(old)), parted(withoutCare(now))];
  const reasons = [
    ...fieldReasons(was.rest, is.rest),
    ...(equal(was.config, is.config) ? [] : ['its mounted config changes']),
    ...(was.inputs === is.inputs ? [] : ["a file that it mounts or its data's owner changes"]),
    ...(was.follows === is.follows
      ? []
      : [now.once ? 'it runs once for each release' : 'the container whose network it shares changes']),
  ];
  return reasons.length === 0 && old.id !== now.id ? ['its definition changes'] : reasons;
}

/** Each field that differs, with both values where they are short and no secret. */
export function fieldReasons(old: object, now: object): string[] {
  const skipped = [...BOOKKEEPING, 'content', 'equivalentTo', 'keys', 'path'];
  const own = (shape: object): object =>
    Object.fromEntries(Object.entries(shape).filter(([field]) => !skipped.includes(field)));
  return differences(own(old), own(now), []);
}

/** From the old text to the new. */
export function fileDiff(old: Shape | undefined, now: Shape | undefined, content: ContentStore): string[] {
  const [was, is] = [old, now].map((shape) => (shape?.type === 'file' ? bodyOf(shape) : ''));
  if (equal(was, is)) return [];
  if ([was, is].some((body) => body && isSecret(body))) return ['(it holds a secret, so its text is not shown)'];
  const [from, to] = [was, is].map((body) =>
    typeof body === 'object' && 'blob' in body ? asText(content.get(body.blob)) : (body as string),
  );
  if (from === undefined || to === undefined) return ['(it is not text)'];
  const patch = structuredPatch('', '', from, to, '', '', { context: 2, timeout: 2000 });
  if (!patch) return ['(too much of it differs to show)'];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    ...(from === '' ? [] : [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`]),
    ...lines,
  ]);
}

function bodyOf(file: Shape & { type: 'file' }) {
  if (file.form === 'link') return '';
  if (file.form === 'json') return `${JSON.stringify(withoutSecrets(file.keys), undefined, 2)}\n`;
  // Only the node's host knows the text. This is what it is made from.
  return isBuiltin(file.content) ? `${JSON.stringify(file.content)}\n` : file.content;
}

function differences(old: unknown, now: unknown, path: string[]): string[] {
  if (equal(old, now)) return [];
  const [was, is] = [old ?? {}, now ?? {}];
  if (isMap(was) && isMap(is)) {
    return [...new Set([...Object.keys(was), ...Object.keys(is)])].flatMap((key) =>
      differences(was[key], is[key], [...path, key]),
    );
  }
  const field = path.join('.');
  const [from, to] = [old, now].map(shown);
  if (now === undefined) return [`${field} goes`];
  if (old === undefined) return [to === undefined ? `${field} is set` : `${field} is set to ${to}`];
  return [
    from === undefined || to === undefined
      ? `${field} changes`
      : from === to
        ? `${field} changes ${HIDDEN}`
        : `${field} ${from} → ${to}`,
  ];
}

function isMap(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && withoutSecrets<unknown>(value) !== HIDDEN
  );
}

function shown(value: unknown): string | undefined {
  const safe = withoutSecrets(value);
  const text = safe === HIDDEN ? HIDDEN : JSON.stringify(safe);
  return text !== undefined && text.length <= LONGEST_VALUE ? text : undefined;
}
