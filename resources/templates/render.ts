import { Liquid, LiquidError, type Template } from 'liquidjs';
import { messageOf } from '../failure.ts';
import { didYouMean } from '../parse/suggest.ts';
import { Steps } from './steps.ts';

export const TEMPLATE_LIMITS = { milliseconds: 2000, memory: 16 * 2 ** 20, output: 4 * 2 ** 20 };

export class TemplateError extends Error {
  override readonly name = 'TemplateError';

  constructor(
    message: string,
    readonly fix: string,
    readonly line = 1,
    readonly column = 1,
  ) {
    super(message);
  }
}

/** By its name, since it may come from another bundle. */
export function isTemplateError(error: unknown): error is TemplateError {
  return error instanceof Error && error.name === 'TemplateError';
}

/** The names in these are fixed, so an unknown one is a mistake even inside an `if`. */
const CLOSED = ['env', 'node', 'endpoints', 'routes'];

/**
 * Renders strictly, with no files, clock or randomness. The scope's getters are called only for what the template
 * reads, and what one of them throws is passed on as it is.
 */
export function renderTemplate(text: string, scope: Record<string, unknown>): string {
  if (!isTemplate(text)) return text;
  checkVariables(text, scope);
  return new Rendering(text, scope).advance(Infinity)!;
}

export function isTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

export function checkVariables(text: string, scope: Record<string, unknown>): void {
  try {
    for (const variable of parsed(text).globals) checkKnown(variable, scope);
  } catch (error) {
    throw explained(error);
  }
}

/** The names that a template mentions, each with what follows it. Its own are among them. */
export function variablesOf(text: string): unknown[][] {
  return parsed(text).variables.map(({ segments }) => segments);
}

/** One rendering, which can be made a part at a time. */
export class Rendering {
  readonly #steps: Steps;

  constructor(text: string, scope: Record<string, unknown>) {
    this.#steps = new Steps(engine()._render(parsed(text).templates, scope, { sync: true }));
  }

  /** Milliseconds. */
  get spent(): number {
    return this.#steps.spent;
  }

  /** Works for up to this long, and this many steps. Gives the text once it is whole. */
  advance(milliseconds: number, steps?: number): string | undefined {
    let ended: boolean;
    try {
      ended = this.#steps.advance(Math.min(milliseconds, TEMPLATE_LIMITS.milliseconds - this.spent), steps);
    } catch (error) {
      throw explained(error);
    }
    if (this.spent >= TEMPLATE_LIMITS.milliseconds) throw tooSlow();
    const output = ended ? String(this.#steps.result) : undefined;
    if (output && output.length > TEMPLATE_LIMITS.output) throw tooMuchOutput();
    return output;
  }
}

function tooSlow(): TemplateError {
  const message = `it runs past the limit of ${TEMPLATE_LIMITS.milliseconds / 1000} s`;
  return new TemplateError(message, 'Make its loops shorter.');
}

function tooMuchOutput(line?: number, column?: number): TemplateError {
  const message = `its output is over the limit of ${TEMPLATE_LIMITS.output / 2 ** 20} MiB`;
  return new TemplateError(message, 'Make it write less.', line, column);
}

interface Variable {
  segments: unknown[];
  location: { row: number; col: number };
}

interface Parsed {
  templates: Template[];
  globals: Variable[];
  variables: Variable[];
}

const recent = new Map<string, Parsed>();
/** However long it is, since one rendering asks for it several times. */
let last: { text: string; found: Parsed } | undefined;

function parsed(text: string): Parsed {
  let found = last?.text === text ? last.found : recent.get(text);
  if (!found) {
    const templates = engine().parse(text);
    const { globals, variables } = engine().analyzeSync(templates, { partials: false });
    found = { templates, globals: Object.values(globals).flat(), variables: Object.values(variables).flat() };
    last = { text, found };
    if (recent.size >= 200) recent.clear();
    if (text.length < 20_000) recent.set(text, found);
  }
  return found;
}

function checkKnown({ segments: [top, name], location }: Variable, scope: Record<string, unknown>): void {
  const unknown = (path: string, word: string, among: object): TemplateError =>
    new TemplateError(
      `"${path}" is not a known variable`,
      didYouMean(word, Object.keys(among)),
      location.row,
      location.col,
    );
  if (typeof top !== 'string') return;
  if (!Object.hasOwn(scope, top)) throw unknown(top, top, scope);
  if (!CLOSED.includes(top) || typeof name !== 'string' || name === 'size') return;
  const group = scope[top] as object;
  if (!Object.hasOwn(group, name)) throw unknown(`${top}.${name}`, name, group);
}

function explained(error: unknown): unknown {
  if (!LiquidError.is(error)) return error;
  const { originalError } = error;
  if (originalError?.name === 'Trouble') return originalError;
  const [line, column] = error.token.getPosition();
  const cause = messageOf(error)
    .replace(/, line:\d+, col:\d+$/, '')
    .slice(0, 200);
  const said = (message: string, fix: string): TemplateError => new TemplateError(message, fix, line, column);
  const { memory } = TEMPLATE_LIMITS;
  if (/Invalid string length/.test(cause)) return tooMuchOutput(line, column);
  if (/memory alloc limit/.test(cause)) {
    return said(`it needs more than the limit of ${memory / 2 ** 20} MiB`, 'Make its ranges and strings smaller.');
  }
  if (cause.startsWith('ENOENT')) return said('a template cannot read another file', 'Put the text in the template.');
  const missing = /^undefined variable: (.*)/.exec(cause)?.[1];
  if (missing) return said(`"${missing}" has no value`, 'Set it, test it with {% if %}, or give it a `| default:`.');
  return said(cause, 'Correct the template.');
}

let liquid: Liquid | undefined;

function engine(): Liquid {
  if (liquid) return liquid;
  liquid = new Liquid({
    templates: {},
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    jsTruthy: false,
    timezoneOffset: 0,
    locale: 'en-US',
    memoryLimit: TEMPLATE_LIMITS.memory,
  });
  const varies = (what: string): never => {
    throw new Error(`${what} would give different text each time`);
  };
  liquid.registerFilter('sample', () => varies('sample'));
  for (const [name, filter] of Object.entries(liquid.filters)) {
    if (!name.startsWith('date') || typeof filter !== 'function') continue;
    liquid.registerFilter(name, function (value: unknown, ...rest: unknown[]) {
      return value === 'now' || value === 'today' ? varies(`"${value}"`) : filter.call(this, value, ...rest);
    });
  }
  return liquid;
}
