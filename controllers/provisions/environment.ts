import type { FieldRef } from '../../resources/sdk/conditions.ts';
import { didYouMean } from '../../resources/parse/suggest.ts';
import { resources } from '../../resources/records/resource.ts';
import { databaseOf, userOf, appIdentities } from '../../resources/records/identity.ts';
import type { Text } from '../../resources/shapes/text.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { isTemplateError, renderTemplate } from '../../resources/templates/render.ts';
import { boundProvider } from './providers.ts';
import { addressOf } from './reach.ts';
import { lazy, nodeFields, meshScope } from './template-scope.ts';
import { inAssignment, inModule, own, type Subject, ReleaseError } from './subject.ts';

/** Whatever is made from a secret is one. */
export interface Value {
  text: string;
  secret: boolean;
}

/** One instance's variables, each worked out when it is first read. Check for cycles between instances first. */
export class Environment {
  readonly names: string[];
  private readonly values = new Map<string, Value>();
  private readonly trail = new Set<string>();
  /** Of each template that is being rendered, the innermost last: whether it has read a secret. */
  private readonly renders: { secret: boolean }[] = [];
  private readonly groups: Partial<Record<'watched' | 'unwatched', object>> = {};

  constructor(
    readonly view: View,
    readonly tools: Tools,
    readonly subject: Subject,
    /** Secrets that could not be opened. They read as empty, so that other mistakes are still found. */
    readonly unopened = new Set<string>(),
    /** Slow templates that are not rendered yet. They read as empty too, so that all are begun at once. */
    readonly rendering: Promise<void>[] = [],
  ) {
    const { env, requires } = subject.module.spec;
    this.names = [...Object.keys(env), ...Object.values(requires).flatMap((it) => Object.keys(it.env))].sort();
  }

  all(): Record<string, Text> {
    return Object.fromEntries(this.names.map((name) => [name, this.text(this.value(name))]));
  }

  text({ text, secret }: Value): Text {
    return secret ? this.tools.seal(text) : text;
  }

  value(name: string): Value {
    const known = this.values.get(name);
    if (known) return known;
    if (this.trail.has(name)) {
      const trail = [...this.trail];
      const cycle = [...trail.slice(trail.indexOf(name)), name].join(' -> ');
      throw new ReleaseError('Cycle', `The variables of ${this.subject.assignment} make a cycle: ${cycle}.`, {
        fix: 'Give one of them a value of its own.',
        at: this.placeOf(name),
      });
    }
    this.trail.add(name);
    try {
      const value = this.resolve(name);
      this.values.set(name, value);
      return value;
    } finally {
      this.trail.delete(name);
    }
  }

  /** `what` names the template in a message. */
  render(template: string, what: string, at: FieldRef, more: Record<string, () => Value> = {}): Value {
    const current = { secret: false };
    this.renders.push(current);
    try {
      const scope = this.scope('watched', more);
      const text =
        this.tools.render?.(template, scope, this.scope('unwatched', more)) ?? renderTemplate(template, scope);
      if (typeof text === 'string') return { text, secret: current.secret };
      this.rendering.push(text);
      return { text: '', secret: false };
    } catch (error) {
      if (!isTemplateError(error)) throw error;
      // Liquid's own words can quote a value. A name that is spelled in the template cannot be a secret.
      const quoted = /^"(.*)" has no value$/.exec(error.message)?.[1];
      const safe = !current.secret || (quoted ? template.includes(quoted) : /the limit of/.test(error.message));
      const cause = safe ? error.message : 'it fails here, after reading a secret';
      const { line, column, fix } = error;
      throw new ReleaseError('BadTemplate', `${what} on ${this.subject.node}: ${cause}.`, {
        fix,
        at: at.file ? { ...at, line, column } : at,
      });
    } finally {
      this.renders.pop();
    }
  }

  secret(name: string, at: FieldRef): Value {
    const resource = this.view.get(resources.Secret, name);
    if (!resource || resource.deleted !== undefined) {
      throw new ReleaseError(
        'MissingSecret',
        `${this.subject.assignment} needs the Secret "${name}", and the store has none.`,
        {
          fix: `Run \`mesh secret set ${name}\`, with the value on stdin.`,
          at,
        },
      );
    }
    if (resource.sealed === undefined) this.unopened.add(name);
    return { text: resource.sealed === undefined ? '' : this.tools.open({ sealed: resource.sealed }), secret: true };
  }

  /** A secret that is read from the watched one makes the text that is being rendered a secret. */
  private scope(kind: 'watched' | 'unwatched', more: Record<string, () => Value>): Record<string, unknown> {
    const textOf = ({ text, secret }: Value): string => {
      if (secret && kind === 'watched') this.renders.at(-1)!.secret = true;
      return text;
    };
    const env = (): object =>
      (this.groups[kind] ??= lazy(
        Object.fromEntries(this.names.map((name) => [name, () => textOf(this.value(name))])),
      ));
    const further = Object.entries(more).map(([name, read]) => [name, () => textOf(read())]);
    return lazy({ ...meshScope(this.view, this.subject), env, ...Object.fromEntries(further) });
  }

  private placeOf(name: string): FieldRef {
    return Object.hasOwn(this.subject.env, name)
      ? inAssignment(this.subject, 'env', name)
      : inModule(this.subject, 'env', name);
  }

  private resolve(name: string): Value {
    const { subject, view } = this;
    const [source, at] = [own(subject.env, name) ?? own(subject.module.spec.env, name), this.placeOf(name)];
    if (source === undefined) return this.provided(name);
    if (typeof source === 'string') return { text: source, secret: false };
    if ('secret' in source) return this.secret(source.secret, at);
    if ('template' in source) return this.render(source.template, `The template of ${name}`, at);
    if ('node' in source) return this.ofNode(name, source.node, at);
    if ('generate' in source) {
      const made = own(view.get(appIdentities, subject.id)?.secrets ?? {}, name);
      if (made) return { text: this.tools.open(made), secret: true };
      throw new ReleaseError('Generating', `${name} has not been generated yet.`, {
        waitsFor: { type: appIdentities.name, key: subject.id },
      });
    }
    throw new ReleaseError(
      'MissingVariable',
      `${subject.assignment} does not set ${name}, which its module requires.`,
      {
        fix: `Add \`env: {${name}: ...}\` to the assignment.`,
        at: inAssignment(subject, 'env'),
      },
    );
  }

  private ofNode(name: string, path: string, at: FieldRef): Value {
    const { node } = this.subject;
    let value: unknown = this.view.derive(nodeFields, node);
    for (const part of path.split('.'))
      value = value && typeof value === 'object' ? own({ ...value }, part) : undefined;
    if (value !== undefined && value !== null)
      return { text: typeof value === 'string' ? value : JSON.stringify(value), secret: false };
    throw new ReleaseError('MissingValue', `${name} comes from the node's ${path}, and ${node} has none.`, {
      fix: `Set ${path} in the Node ${node} or in the Mesh's nodeDefaults, or set ${name} in the assignment.`,
      at,
    });
  }

  private provided(name: string): Value {
    const { subject, view, tools } = this;
    const [provision, { env }] = Object.entries(subject.module.spec.requires).find(([, it]) =>
      Object.hasOwn(it.env, name),
    )!;
    const { binding, provider } = boundProvider(view, subject, provision);
    const address = addressOf(view, subject, provider, provision);
    const plain = (text: string) => (): Value => ({ text, secret: false });
    const standard = {
      ...(address && { host: plain(address.host), port: plain(String(address.port)) }),
      user: plain(userOf(binding)),
      password: (): Value => ({ text: tools.open(binding.password), secret: true }),
      database: plain(databaseOf(binding)),
    };
    const [field, { fields }] = [env[name]!, provider.module.spec.provides[provision]!];
    const template = own(fields, field);
    if (template !== undefined) {
      const at = inModule(provider, 'provides', provision, 'fields', field);
      return new Environment(view, tools, provider, this.unopened, this.rendering).render(
        template,
        `The field ${field} of ${provider.assignment}`,
        at,
        standard,
      );
    }
    const read = own<() => Value>(standard, field);
    if (read) return read();
    throw new ReleaseError('UnknownField', `The ${provision} of ${provider.assignment} has no field "${field}".`, {
      fix: didYouMean(field, [...Object.keys(standard), ...Object.keys(fields)]),
      at: inModule(subject, 'requires', provision, 'env', name),
    });
  }
}
