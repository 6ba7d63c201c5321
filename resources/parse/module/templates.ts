import { Liquid, LiquidError } from 'liquidjs';
import { messageOf } from '../../failure.ts';
import type { Problem } from '../problem.ts';

let liquid: Liquid | undefined;

/** What is wrong with a template's syntax. Its variables are known only once it is assigned to a node. */
export function templateMistake(template: string): Omit<Problem, 'file'> | undefined {
  if (!/\{[{%]/.test(template)) return undefined;
  try {
    (liquid ??= new Liquid({ templates: {}, strictFilters: true })).parse(template);
    return undefined;
  } catch (error) {
    const [line = 1, column = 1] = LiquidError.is(error) ? error.token.getPosition() : [];
    const cause = messageOf(error)
      .replace(/, line:\d+, col:\d+$/, '')
      .slice(0, 200);
    const fix = 'Correct the tag. Text that only looks like Liquid goes between {% raw %} and {% endraw %}.';
    return { line, column, message: `not a valid Liquid template: ${cause}`, fix };
  }
}
