import { Field } from '../field.ts';

const REPLACED = ['command', 'entrypoint', 'test'];
/** Each may be one value or a list. */
const LISTS = ['env_file', 'tmpfs', 'dns', 'dns_search'];

/** Lays one over the other as Compose does. Where lists are joined, their readers let the later item win. */
export function merge(base: Field, over: Field): Field {
  const key = over.key ?? '';
  if (over.tag || base.tag === 'reset') return over;
  if (over.value === null) return base;
  const isSetting = over.path.length > 2;
  if (isSetting && key === 'build') [base, over] = [withContext(base), withContext(over)];
  const joins = LISTS.includes(key) || (Array.isArray(base.value) && Array.isArray(over.value));
  if (!joins || (isSetting && REPLACED.includes(key))) return over;
  const merged = over.with(null);
  merged.read = over.read;
  merged.isMap = base.isMap && over.isMap;
  if (!merged.isMap) merged.value = [base, over].flatMap(asList);
  else {
    const children = new Map(base.children.map((child) => [child.key, child]));
    for (const child of over.children) {
      const below = children.get(child.key);
      // A variable without a value takes it from the shell, not from the file below.
      children.set(child.key, below && key !== 'environment' ? merge(below, child) : child);
    }
    merged.value = [...children.values()];
  }
  return merged;
}

/** Once all is merged. A reset name also takes out an earlier NAME=VALUE of a list. */
export function withoutResets(field: Field): Field {
  if (!Array.isArray(field.value)) return field;
  const resets = field.value.flatMap(({ tag, key }, at) => (tag === 'reset' ? [{ key, at }] : []));
  const kept = (child: Field, at: number): boolean =>
    !resets.some((reset) => reset.at >= at && reset.key === (child.key ?? String(child.value).split('=')[0]));
  field.value = field.value.filter(kept).map(withoutResets);
  return field;
}

function asList(field: Field): Field[] {
  return typeof field.value === 'string' ? [new Field(field.origin, [...field.path, 0], field.value)] : field.children;
}

function withContext(build: Field): Field {
  return typeof build.value === 'string' ? build.with({ context: build.value }) : build;
}
