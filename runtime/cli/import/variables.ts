// Decides which values become variables of the module, which of those are Secrets, and what each container sees.
import { type Draft, freeName, labelOf, type Service, type Setting } from './draft.ts';
import { type Field, type Substitution, textOf } from './field.ts';
import { holdsSecret, looksSecret, URL_PASSWORD } from './secrecy.ts';

interface Variable {
  name: string;
  /** The name that it would have had, were that free. */
  wanted: string;
  value: string;
  secret: boolean;
  /** It was a `${VARIABLE}`, so its value is the assignment's to give. */
  substitution?: Substitution;
  users: Set<Service>;
  field: Field;
}

type Source = string | { from: string } | { template: string };

const PRIVILEGED = /ROOT|ADMIN/i;
const ENCRYPT =
  'The store has no key. Run `mesh init` in it and import again, or `mesh secret set NAME` and write {secret: NAME}.';

export function settleVariables(draft: Draft): void {
  const variables = new Variables(draft);
  const views = new Map(draft.services.map((service) => [service, new Map<string, Source>()]));
  const settings = draft.services.flatMap((service) =>
    [...service.env].map(([name, it]) => ({ service, name, ...it })),
  );
  // A URL can only refer to a password that has been met.
  const isUrl = ({ pieces }: Setting): number => Number(URL_PASSWORD.test(textOf(pieces)));
  for (const { service, name, ...setting } of settings.sort((a, b) => isUrl(a) - isUrl(b)))
    views.get(service)!.set(name, variables.sourceOf(service, name, setting));
  for (const variable of variables.all) declare(draft, variable);
  declareSecretFiles(draft);
  for (const [service, view] of views) {
    const sources = [...service.env.keys()].map((name) => [name, view.get(name)!] as const);
    const alike = sources.every(
      ([name, source]) => typeof source === 'object' && 'from' in source && source.from === name,
    );
    if (!alike) service.spec.env = Object.fromEntries(sources);
    else if (sources.length < Object.keys(draft.env).length) service.spec.env = [...service.env.keys()];
    noteSecretsInCommands(draft, service, variables.all);
  }
}

class Variables {
  readonly all: Variable[] = [];

  constructor(private readonly draft: Draft) {}

  sourceOf(service: Service, name: string, { pieces: written, field }: Setting): Source {
    const [pieces, value] = [written.filter((piece) => piece !== ''), textOf(written)];
    const variable = (wanted: string, value: string, secret: boolean, substitution?: Substitution): string =>
      this.share({ name: wanted, wanted, value, secret, substitution, users: new Set([service]), field }, service);
    const secret = looksSecret(name, value);
    const [first] = pieces;
    if (pieces.length === 1 && typeof first === 'object')
      return { from: variable(first.name, value, secret || looksSecret(first.name, value), first) };
    const literal = pieces.filter((piece) => typeof piece === 'string');
    if (literal.length < pieces.length && !looksSecret(name, 'any') && !holdsSecret(literal.join(' $'))) {
      const parts = pieces.map((piece, at) => {
        if (typeof piece === 'string') return verbatim(piece);
        const completes = holdsSecret(`${textOf(pieces.slice(0, at))}x@`) && !holdsSecret(textOf(pieces.slice(0, at)));
        const hidden =
          piece.value !== '' && (completes || looksSecret(piece.name, piece.value) || followsCue(pieces[at - 1]));
        return reference(variable(piece.name, piece.value, hidden, piece));
      });
      return this.hoisted(name, { template: parts.join('') });
    }
    const [, before, password, after] = URL_PASSWORD.exec(value) ?? [];
    const known = this.all.filter((it) => it.secret && it.value === password);
    if (known.length === 1 && !holdsSecret(after!))
      return this.hoisted(name, { template: verbatim(before!) + reference(known[0]!.name) + verbatim(after!) });
    const { services } = this.draft;
    const sharers = services.filter(({ env }) => env.has(name) && textOf(env.get(name)!.pieces) === value);
    return secret || sharers.length > 1 || services.length === 1 ? { from: variable(name, value, secret) } : value;
  }

  /** A lone container's variables are all the module's, where an assignment can set them. */
  private hoisted(name: string, source: { template: string }): Source {
    const { services, env } = this.draft;
    if (services.length > 1 || this.all.some((it) => it.name === name)) return source;
    env[name] = source;
    return { from: name };
  }

  private share(variable: Variable, user: Service): string {
    const equal = this.all.filter(({ value }) => value === variable.value);
    // One password under two names is the server's and its client's, unless the server has several like it.
    const twins = equal.filter((it) => it.secret && variable.secret && !variable.substitution && !it.users.has(user));
    const [twin, ...more] = twins.length > 1 ? twins.filter(({ name }) => !PRIVILEGED.test(name)) : twins;
    const alike = [...user.env].filter(
      ([name, { pieces }]) => looksSecret(name, 'any') && textOf(pieces) === variable.value,
    );
    const unclear = more.length > 0 || (PRIVILEGED.test(variable.name) && alike.length > 1);
    const found = equal.find(({ wanted }) => wanted === variable.wanted) ?? (unclear ? undefined : twin);
    if (found) {
      found.users.add(user);
      found.secret ||= variable.secret;
      return found.name;
    }
    const taken = (name: string): boolean =>
      this.all.some((it) => it.name === name) || Object.hasOwn(this.draft.env, name);
    const stem = taken(variable.name) ? `${variableName(user.name)}_${variable.name}` : variable.name;
    this.all.push(Object.assign(variable, { name: freeName(stem, taken, '_') }));
    return variable.name;
  }
}

function declare(draft: Draft, { name, value, secret, substitution, field }: Variable): void {
  const source = (secret && encrypted(draft, name, value)) || value;
  if (secret && source === value) {
    draft.exposed.add(name);
    draft.notes.add('plain', field, `${name} looks like a secret, and is written as it is`, ENCRYPT);
  }
  const fallback = secret ? undefined : substitution?.fallback;
  draft.env[name] = substitution ? (fallback ?? { required: true }) : source;
  if (substitution && fallback !== value) draft.values[name] = source;
}

/** What was kept in a file of its own is never written as it is. */
function declareSecretFiles(draft: Draft): void {
  for (const [secret, { value, field, paths }] of draft.secretFiles) {
    const name = freeName(variableName(secret), (it) => Object.hasOwn(draft.env, it), '_');
    const source = value === undefined ? undefined : encrypted(draft, name, value);
    draft.env[name] = source ?? { generate: { bytes: 32 } };
    if (!source && value !== undefined)
      draft.notes.add('needs', field, `its value was not copied, and a random one stands in as ${name}`, ENCRYPT);
    for (const path of paths)
      draft.files.set(`${path}.liquid`, { bytes: Buffer.from(reference(name)), executable: false });
  }
}

function encrypted({ name, destination, secrets }: Draft, variable: string, value: string): object | undefined {
  if (!destination.key) return undefined;
  const stem = labelOf(`${name}-${variable}`, name);
  const secret = freeName(stem, (it) => secrets.has(it) || destination.has('Secret', it));
  secrets.set(secret, value);
  return { secret };
}

function noteSecretsInCommands({ notes }: Draft, { field }: Service, variables: Variable[]): void {
  const known = variables.filter(({ secret, value }) => secret && value.length > 5).map(({ value }) => value);
  const health = field.get('healthcheck')?.get('test');
  for (const command of [field.get('command'), field.get('entrypoint'), health]) {
    const words = command?.items() ?? [];
    const text = words.map((word) => word.text()).join(' ');
    const pieces = words.flatMap((word) => word.pieces());
    const substituted = pieces.some((it) => typeof it === 'object' && looksSecret(it.name, it.value));
    if (command && (substituted || holdsSecret(text) || known.some((value) => text.includes(value)))) {
      const fix = 'Make it a Secret in a variable, and let a shell in the container read that: sh -c \'… "$NAME"\'.';
      notes.add('plain', command, 'it seems to hold a secret, which is written as it is', fix);
    }
  }
}

function followsCue(piece: string | Substitution | undefined): boolean {
  return typeof piece === 'string' && /(password|passwd|pwd|secret|token|key)[=: ]$/i.test(piece);
}

function variableName(text: string): string {
  return text
    .toUpperCase()
    .replace(/\W/g, '_')
    .replace(/^(?=\d)/, '_');
}

function reference(name: string): string {
  return /^\w+$/.test(name) ? `{{ env.${name} }}` : `{{ env["${name}"] }}`;
}

/** Text that a template gives back as it is. */
export function verbatim(text: string): string {
  return text.replace(/\{(?=[{%]|$)/g, '{{ "{" }}');
}
