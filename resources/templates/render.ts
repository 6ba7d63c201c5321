import { Liquid, LiquidError, type Template } from 'liquidjs';
import { messageOf } from '../failure.ts';
import { didYouMean } from '../parse/suggest.ts';

export const TEMPLATE_LIMITS = { milliseconds: 2000, memory: 16 * 2 ** 20, output: 4 * 2 ** 20 };

export class TemplateError extends Error {
  constructor(
    message: string,
    readonly fix: string,
    readonly line = 1,
    readonly column = 1,
  ) {
    super(message);
  }
}

/** The names in these are fixed, so an unknown one is a mistake even inside an `if`. */
const CLOSED = ['env', 'node', 'endpoints', 'routes'];

/**
 * Renders strictly, with no files, clock or randomness. The scope's getters are called only for what the template
 * reads, and what one of them throws is passed on as it is.
 */
export function renderTemplate(text: string, scope: Record<string, unknown>): string {
  if (!/\{[{%]/.test(text)) return text;
  let output: string;
  try {
    const { templates, variables } = parsed(text);
    for (const variable of variables) checkKnown(variable, scope);
    output = String(engine().renderSync(templates, scope, { renderLimit: TEMPLATE_LIMITS.milliseconds }));
  } catch (error) {
    throw explained(error);
  }
  if (output.length > TEMPLATE_LIMITS.output) throw tooMuchOutput();
  return output;
}

function tooSlow(line?: number, column?: number): TemplateError {
  const message = `it runs past the limit of ${TEMPLATE_LIMITS.milliseconds / 1000} s`;
  return new TemplateError(message, 'Make its loops shorter.', line, column);
}

function tooMuchOutput(line?: number, column?: number): TemplateError {
  const message = `its output is over the limit of ${TEMPLATE_LIMITS.output / 2 ** 20} MiB`;
  return new TemplateError(message, 'Make it write less.', line, column);
}

interface Variable {
  segments: unknown[];
  location: { row: number; col: number };
}

const recent = new Map<string, { templates: Template[]; variables: Variable[] }>();

function parsed(text: string): { templates: Template[]; variables: Variable[] } {
  let found = recent.get(text);
  if (!found) {
    const templates = engine().parse(text);
    found = {
      templates,
      variables: Object.values(engine().analyzeSync(templates, { partials: false }).globals).flat(),
    };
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
  // Between two outermost tags, the engine gives the error no place.
  if (!LiquidError.is(error)) return /render limit/.test(messageOf(error)) ? tooSlow() : error;
  const { originalError } = error;
  if (originalError?.name === 'Trouble') return originalError;
  const [line, column] = error.token.getPosition();
  const cause = messageOf(error)
    .replace(/, line:\d+, col:\d+$/, '')
    .slice(0, 200);
  const said = (message: string, fix: string): TemplateError => new TemplateError(message, fix, line, column);
  const { memory } = TEMPLATE_LIMITS;
  if (/render limit/.test(cause)) return tooSlow(line, column);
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
