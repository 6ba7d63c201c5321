import { Failure } from '../../../resources/failure.ts';

type Test = (labels: Record<string, string>) => boolean;

/** Kubernetes' syntax: `a=b`, `a!=b`, `a`, `!a`, `a in (b,c)` and `a notin (b,c)`, joined by commas. */
export function parseSelector(text: string): Test {
  const tests = text.split(/,(?![^(]*\))/).map((term) => testOf(term.trim()));
  return (labels) => tests.every((test) => test(labels));
}

function testOf(term: string): Test {
  const [, absent, key, operator, value = ''] =
    /^(!?)([\w./-]+)(?:\s*(==?|!=|\sin\s*(?=\()|\snotin\s*(?=\())\s*([\w.-]*|\([\w.,\s-]*\)))?$/.exec(term) ?? [];
  if (!key || (absent && operator)) {
    throw new Failure(
      `"${term}" is not a label selector.`,
      'Write role=web, role!=web, role, !role or "role in (web,db)", joined by commas.',
    );
  }
  if (!operator) return (labels) => Object.hasOwn(labels, key) !== Boolean(absent);
  const values = value.replace(/[()\s]/g, '').split(',');
  const negated = ['!=', 'notin'].includes(operator.trim());
  return (labels) => (Object.hasOwn(labels, key) && values.includes(labels[key]!)) !== negated;
}
